// Each block is as many units long as the number beside its expected name. Only code that knows no
// names touches them, so that every name has to come from the allocating code.

extern "C" {
    fn memset(block: *mut u8, value: i32, bytes: usize) -> *mut u8;
}

fn opaque<T: Copy>(value: T) -> T {
    // SAFETY: it reads a local.
    unsafe { std::ptr::read_volatile(&value) }
}

fn words(units: usize) -> usize {
    opaque(units << 13)
}

fn fill<T>(block: *const T, units: usize) {
    // SAFETY: the block is that long, holds plain numbers, and is not borrowed meanwhile.
    unsafe {
        opaque(memset as unsafe extern "C" fn(_, _, _) -> _)(block as *mut u8, 1, units << 16)
    };
}

struct Grid {
    cells: Vec<f64>,
    marks: Vec<u64>,
}

impl Grid {
    #[inline(never)]
    fn new(cells: usize) -> Self {
        Grid {
            cells: vec![0.5; cells],
            marks: Vec::new(),
        }
    }

    #[inline(never)]
    fn grow(&mut self, marks: usize) {
        self.marks.reserve_exact(marks);
    }
}

#[inline(never)]
fn squares(count: usize) -> Vec<u64> {
    (0..count as u64).map(|i| i * i).collect()
}

#[inline(never)]
fn boxed() {
    let lookup = Box::new([7u64; 5 << 13]); // 5 lookup
    fill(lookup.as_ptr(), 5);
}

fn main() {
    let zeros = vec![0u64; words(1)]; // 1 zeros
    fill(zeros.as_ptr(), 1);
    let spare: Vec<f64> = Vec::with_capacity(words(2)); // 2 spare
    fill(spare.as_ptr(), 2);
    let small = squares(words(3)); // 3 small
    let large = squares(words(4)); // 4 large
    fill(small.as_ptr(), 3);
    fill(large.as_ptr(), 4);
    boxed();
    let mut grid = Grid::new(words(6)); // 6 grid.cells
    grid.grow(words(7)); // 7 grid.marks
    fill(grid.cells.as_ptr(), 6);
    fill(grid.marks.as_ptr(), 7);
    let mut grown = Vec::new();
    grown.resize(words(8), 3u64); // 8 grown
    fill(grown.as_ptr(), 8);
    let frozen: Box<[u64]> = vec![9; words(9)].into_boxed_slice(); // 9 frozen
    fill(frozen.as_ptr(), 9);
}
