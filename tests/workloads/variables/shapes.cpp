// With -DUSER, the unit that uses a class and only declares it. Else the unit that defines it.
namespace geometry
{
struct Shape {
	Shape();
	virtual ~Shape();
	char name[4080] = {};
	long area = 0;
};

Shape *make_shapes(long count);
} // namespace geometry

#ifdef USER
__attribute__((noinline)) static void measure(geometry::Shape *shapes, long count)
{
	for (long i = 0; i < count * 20000; i++)
		shapes[i * 7919 % count].area += i;
}

int main(int argc, char **)
{
	measure(geometry::make_shapes(argc * 1000L), argc * 1000L);
}
#else
geometry::Shape::Shape() = default;
geometry::Shape::~Shape() = default;

geometry::Shape *geometry::make_shapes(long count)
{
	return new Shape[count];
}
#endif
