#include "collector/import/container.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/number.h"
#include "base/text.h"
#include "collector/import/features.h"
#include "collector/import/format.h"
#include "collector/import/input.h"

enum {
	PIPE_HEADER_BYTES = 16,
	OLDEST_FILE_HEADER_BYTES = 72, /* before there were features */
};

struct section {
	uint64_t offset, size;
};

struct file_header {
	char magic[8];
	uint64_t size, attr_entry_size;
	struct section attrs, data, event_types;
	uint8_t features[FEATURE_COUNT / 8];
};

static struct error *refuse_magic(struct cursor start)
{
	static const char packed[] = "it is compressed as a whole; unpack it first";
	static const struct {
		const char *magic, *message;
	} known[] = {
		{ "2ELIFREP", "it was recorded on a big-endian machine, which is not supported" },
		{ "PERFFILE",
		  "it has the format of perf before Linux 3.3, which is not supported" },
		{ "ELIFFREP", "it was recorded on a big-endian machine, which is not supported" },
		{ "PERFILE2", "it is truncated inside its header, so it holds no records" },
		{ "SQLite format", "it is a database already: try 'loadstone report -i' on it" },
		{ "\x1f\x8b", packed },
		{ "\x28\xb5\x2f\xfd", packed },
		{ "\3757zXZ", packed },
		{ "BZh", packed },
	};
	if (!cursor_left(&start))
		return error_new("it is empty");
	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (cursor_accept(&start, known[i].magic))
			return error_new("%s", known[i].message);
	return error_new("it is not a perf.data file; 'perf mem record' writes one");
}

static bool is_within(struct section section, const struct input *input)
{
	return section.offset <= input->size && section.size <= input->size - section.offset;
}

/* The section must be within the file. *buffer is the caller's to free. */
static struct error *load(const struct input *input, struct section section, void **buffer,
			  struct cursor *bytes)
{
	if (section.size > IMPORT_MOST_SECTION_BYTES)
		return header_past_limit("bytes in a section of the header",
					 IMPORT_MOST_SECTION_BYTES);
	TRY_ALLOC(*buffer = malloc(section.size + 1));
	*bytes = cursor_over(*buffer, section.size);
	return input_read_at(input, section.offset, *buffer, section.size);
}

static struct error *refuse_events(void)
{
	return error_new("its list of events is truncated or damaged, so no record can be read");
}

static struct error *read_event(const struct input *input, struct cursor entry,
				struct header *header)
{
	struct section ids;
	struct cursor attr = cursor_slice(&entry, cursor_left(&entry) - sizeof(ids));
	cursor_copy(&entry, &ids, sizeof(ids));
	if (!ids.size)
		ids.offset = 0;
	if (!is_within(ids, input))
		return refuse_events();
	TRY(header_check_id_count(header, ids.size / sizeof(uint64_t)));
	AUTO_FREE void *buffer = NULL;
	struct cursor bytes = { 0 };
	TRY(load(input, ids, &buffer, &bytes));
	return header_add_event(header, attr, bytes);
}

static struct error *read_events(const struct input *input, const struct file_header *file,
				 struct header *header)
{
	uint64_t entry_size = file->attr_entry_size;
	if (entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct section) ||
	    !is_within(file->attrs, input))
		return refuse_events();
	if (entry_size - sizeof(struct section) > IMPORT_MOST_ATTR_BYTES)
		return header_past_limit("bytes in an event's attributes", IMPORT_MOST_ATTR_BYTES);
	if (file->attrs.size / entry_size > IMPORT_MOST_EVENTS)
		return header_past_limit("events", IMPORT_MOST_EVENTS);
	AUTO_FREE void *buffer = NULL;
	struct cursor entries = { 0 };
	TRY(load(input, file->attrs, &buffer, &entries));
	while (cursor_left(&entries) >= entry_size)
		TRY(read_event(input, cursor_slice(&entries, entry_size), header));
	return NULL;
}

/* `entry` is the feature's place in the table of sections. */
static struct error *read_feature(struct container *container, const struct input *input,
				  struct section entry, unsigned feature, struct header *header)
{
	struct section section = entry;
	if (is_within(entry, input))
		TRY(input_read_at(input, entry.offset, &section, sizeof(section)));
	AUTO_FREE void *buffer = NULL;
	struct cursor bytes = { 0 };
	if (!is_within(section, input))
		container->features_cut = true;
	else if (feature_is_read(feature))
		TRY(load(input, section, &buffer, &bytes));
	return feature_read(header, feature, bytes);
}

/* The table follows the records, and has an entry for each bit that is set. */
static struct error *read_features(struct container *container, const struct input *input,
				   const struct file_header *file, struct header *header)
{
	bool has_table = !container->unfinished && is_within(file->data, input);
	struct section entry = { has_table ? file->data.offset + file->data.size : input->size,
				 sizeof(struct section) };
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		if (!(file->features[feature / 8] >> feature % 8 & 1))
			continue;
		TRY(read_feature(container, input, entry, feature, header));
		entry.offset += entry.size;
	}
	return NULL;
}

/* Takes the input's descriptor. */
static struct error *add_part(struct container *container, struct input *input, struct section data)
{
	TRY_ALLOC(vec_reserve(&container->parts, container->parts.count + 1));
	struct container_part *part = &container->parts.items[container->parts.count++];
	*part = (struct container_part){ .fd = TAKE_FD(input->fd) };
	container->size_bytes += input->size;
	return stream_create(part->fd, data.offset, data.size, &part->stream);
}

static struct error *open_file_form(struct container *container, struct input *input,
				    struct file_header *file, struct header *header)
{
	if (file->size < OLDEST_FILE_HEADER_BYTES)
		return error_new("its header is damaged");
	TRY(input_make_seekable(input, file, PIPE_HEADER_BYTES));
	size_t size = MIN(file->size, sizeof(*file));
	if (input->size < size)
		return refuse_magic(cursor_over(file, PIPE_HEADER_BYTES));
	TRY(input_read_at(input, 0, file, size));
	TRY(read_events(input, file, header));
	/* perf writes the size last. */
	container->unfinished = !file->data.size;
	TRY(read_features(container, input, file, header));
	if (file->data.offset < size)
		return error_new("its header is damaged");
	if (lseek(input->fd, (off_t)MIN(file->data.offset, input->size), SEEK_SET) < 0)
		return error_errno(errno, "cannot read it");
	if (container->unfinished)
		file->data.size = STREAM_TO_END;
	return add_part(container, input, file->data);
}

static struct error *open_first_part(struct container *container, const char *path,
				     struct header *header)
{
	CLEANUP(input_close) struct input input = { .fd = -1 };
	TRY(input_open(&input, path));
	struct file_header file = { 0 };
	size_t got;
	TRY(input_read(&input, &file, PIPE_HEADER_BYTES, &got));
	if (got < PIPE_HEADER_BYTES || memcmp(file.magic, "PERFILE2", sizeof(file.magic)) != 0)
		return refuse_magic(cursor_over(&file, got));
	header->written_at = input.modified_at;
	header->owner = input.owner;
	if (file.size == PIPE_HEADER_BYTES)
		return add_part(container, &input, (struct section){ got, STREAM_TO_END });
	return open_file_form(container, &input, &file, header);
}

/* The files data.0, data.1, ... hold nothing but records. */
static struct error *open_ring_parts(struct container *container, const char *first_path)
{
	for (unsigned number = 0;; number++) {
		AUTO_FREE char *path = text_format("%s.%u", first_path, number);
		TRY_ALLOC(path);
		CLEANUP(input_close) struct input input = { .fd = -1 };
		struct error *error = input_open_regular(&input, path);
		if (error && error->code == ENOENT && number) {
			error_free(error);
			return NULL;
		}
		if (error && error->code == EMFILE)
			return error_wrap(error, "it has a file for each CPU; raise 'ulimit -n'");
		if (error)
			return error_wrap(error,
					  "it is part of a directory from 'perf record --threads', "
					  "which must be imported whole: %s",
					  path);
		TRY(add_part(container, &input, (struct section){ 0, STREAM_TO_END }));
	}
}

struct error *container_open(struct container *container, const char *path, struct header *header)
{
	struct stat status;
	AUTO_FREE char *inner = NULL;
	if (!text_equal(path, "-") && !stat(path, &status) && S_ISDIR(status.st_mode)) {
		TRY_ALLOC(path = inner = text_format("%s/data", path));
		if (stat(path, &status) || !S_ISREG(status.st_mode))
			return error_new("it is a directory, and not one that perf wrote");
	}
	TRY(open_first_part(container, path, header));
	return header->is_directory ? open_ring_parts(container, path) : NULL;
}

void container_close(struct container *container)
{
	VEC_FOREACH(part, &container->parts) {
		stream_free(part->stream);
		close(part->fd);
	}
	vec_free(&container->parts);
}
