/*
 * Each block is as many units long as the number beside its expected name. Only memset touches
 * them, so that every name has to come from the allocating code.
 */
#include <alloca.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define APART __attribute__((noinline))
#define UNITS(n) ((size_t)(n)*unit)

static volatile size_t unit = 1 << 16;
static void *(*volatile fill)(void *, int, size_t) = memset;

struct cell {
	double volume;
	long owner;
};

struct mesh {
	size_t count;
	struct cell *cells;
	struct {
		int *from, *to;
	} edges;
};

struct span {
	float *values;
	size_t bytes;
};

struct job {
	long id;
	const double *input;
};

double *table;
struct mesh world;
static void *last_block;

APART static void *checked_malloc(size_t bytes)
{
	void *block = malloc(bytes);
	if (!block)
		abort();
	return block;
}

static inline void *noted_malloc(size_t bytes)
{
	return last_block = malloc(bytes);
}

APART static double *new_vector(size_t bytes)
{
	double *vector = checked_malloc(bytes);
	vector[0] = 1;
	return vector;
}

APART static void get_buffer(char **out, size_t bytes)
{
	*out = malloc(bytes);
}

APART static void mesh_start(struct mesh *mesh, size_t bytes)
{
	mesh->count = bytes;
	mesh->cells = malloc(bytes);
}

APART static struct mesh *mesh_new(size_t bytes)
{
	struct mesh *made = checked_malloc(sizeof(*made));
	made->edges.to = malloc(bytes);
	return made;
}

APART static struct mesh mesh_of(size_t bytes, size_t other_bytes)
{
	struct mesh result = { bytes };
	result.edges.from = malloc(bytes);
	result.edges.to = malloc(other_bytes);
	return result;
}

APART static struct span span_of(size_t bytes)
{
	return (struct span){ malloc(bytes), bytes };
}

APART static long *aligned_longs(size_t bytes)
{
	void *memory;
	return posix_memalign(&memory, 64, bytes) ? NULL : memory;
}

APART static void run(struct job *job, size_t bytes)
{
	fill((void *)job->input, 1, bytes);
}

APART static void locals(void)
{
	double *left = malloc(UNITS(1)), *right = malloc(UNITS(2)); /* 1 left, 2 right */
	fill(left, 1, UNITS(1));
	fill(right, 1, UNITS(2));
	double *x = new_vector(UNITS(3)); /* 3 x */
	double *y = new_vector(UNITS(4)); /* 4 y */
	fill(x, 1, UNITS(3));
	fill(y, 1, UNITS(4));
	int *noted = noted_malloc(UNITS(5)); /* 5 noted */
	fill(noted, 1, UNITS(5));
	long *lined_up = aligned_longs(UNITS(6)); /* 6 lined_up */
	fill(lined_up, 1, UNITS(6));
	double *shared = malloc(UNITS(7)); /* 7 shared */
	struct job job = { 1, shared };
	run(&job, UNITS(7));
	char *mapped = mmap(NULL, UNITS(8), PROT_READ | PROT_WRITE, /* 8 mapped */
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	fill(mapped, 1, UNITS(8));
	free(left);
	free(right);
	free(x);
	free(y);
	free(lined_up);
	free(shared);
}

APART static void out_parameters(void)
{
	char *text;
	get_buffer(&text, UNITS(9)); /* 9 text */
	fill(text, 1, UNITS(9));
	struct span direct;
	fill(&direct, 0, sizeof(direct));
	if (!posix_memalign((void **)&direct.values, 64, UNITS(10))) /* 10 direct.values */
		fill(direct.values, 1, UNITS(10));
	free(text);
}

APART static void members(void)
{
	struct mesh coarse, fine;
	mesh_start(&coarse, UNITS(11)); /* 11 coarse.cells */
	mesh_start(&fine, UNITS(12));	/* 12 fine.cells */
	fill(coarse.cells, 1, UNITS(11));
	fill(fine.cells, 1, UNITS(12));
	struct mesh *dual = mesh_new(UNITS(13)); /* 13 dual.edges.to */
	fill(dual->edges.to, 1, UNITS(13));
	struct mesh copy = mesh_of(UNITS(14), UNITS(15)); /* 14 copy.edges.from, 15 copy.edges.to */
	fill(copy.edges.from, 1, UNITS(14));
	fill(copy.edges.to, 1, UNITS(15));
	struct span window = span_of(UNITS(16)); /* 16 window.values */
	fill(window.values, 1, window.bytes);
	free(coarse.cells);
	free(fine.cells);
	free(dual->edges.to);
	free(dual);
	free(copy.edges.from);
	free(copy.edges.to);
	free(window.values);
}

static inline void span_start(struct span *span, size_t bytes)
{
	get_buffer((char **)&span->values, bytes);
	span->bytes = bytes;
}

/* The inlined function's parameter is the frame pointer plus a constant. */
APART static void behind_frame_pointer(void)
{
	char *scratch = alloca(unit >> 12);
	struct span halves[2];
	fill(scratch, 0, unit >> 12);
	span_start(&halves[1], UNITS(21)); /* 21 halves[].values */
	fill(halves[1].values, 1, UNITS(21));
	free(halves[1].values);
}

APART static void globals(void)
{
	table = new_vector(UNITS(17)); /* 17 table */
	fill(table, 1, UNITS(17));
	mesh_start(&world, UNITS(18)); /* 18 world.cells */
	fill(world.cells, 1, UNITS(18));
}

APART static void arrays(size_t count)
{
	double **rows = calloc(count, sizeof(*rows));
	for (size_t i = 0; i < count; i++) {
		rows[i] = malloc(UNITS(19) / count); /* 19 rows[] */
		fill(rows[i], 1, UNITS(19) / count);
	}
	struct mesh *levels = calloc(count, sizeof(*levels));
	for (size_t i = 0; i < count; i++) {
		mesh_start(&levels[i], UNITS(20) / count); /* 20 levels[].cells */
		fill(levels[i].cells, 1, UNITS(20) / count);
	}
	for (size_t i = 0; i < count; i++) {
		free(rows[i]);
		free(levels[i].cells);
	}
	free(rows);
	free(levels);
}

int main(void)
{
	locals();
	out_parameters();
	members();
	behind_frame_pointer();
	globals();
	arrays(unit >> 13);
	return !last_block;
}
