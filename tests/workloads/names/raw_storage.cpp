// clang reaches a bit field in a map's node as a byte of the node's raw storage.
#include <map>

struct Entry {
	long id;
	unsigned kind : 8, visits : 12;
};

using Node = std::_Rb_tree_node<std::pair<const long, Entry>>;

static __attribute__((noinline)) void visit(Node *node)
{
	node->_M_valptr()->second.visits++;
}

int main()
{
	std::map<long, Entry> entries;
	entries[0].id = 1;
	for (int round = 0; round < 30000000; round++)
		visit(static_cast<Node *>(entries.begin()._M_node));
	return entries[0].kind;
}
