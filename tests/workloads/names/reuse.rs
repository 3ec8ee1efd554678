// Prices in the block that held the orders, where newer versions of `collect` put them too.
#[allow(dead_code)]
#[derive(Clone, Default)]
struct Order {
    id: u64,
    price: u64,
    quantity: u32,
}

// Keeps the compiler from knowing the value.
fn hide<T>(value: T) -> T {
    let copy = unsafe { std::ptr::read_volatile(&value) };
    std::mem::forget(value);
    copy
}

fn main() {
    let mut orders = std::mem::ManuallyDrop::new(hide(vec![Order::default(); 16384]));
    let start = hide(orders.as_mut_ptr() as *mut u64);
    let mut prices = unsafe { Vec::from_raw_parts(start, orders.len(), 3 * orders.capacity()) };
    for _ in 0..30_000 {
        for price in hide(&mut prices).iter_mut() {
            *price += 1;
        }
    }
}
