//! Two methods with identical code that are only called through vtables.

trait Counter {
    fn count(&mut self);
}

macro_rules! counter {
    ($name:ident, $field:ident) => {
        struct $name {
            $field: [u64; 1 << 17],
        }

        impl Counter for $name {
            fn count(&mut self) {
                let mut at = 1u64;
                for _ in 0..1 << 15 {
                    let entry = self.$field[at as usize >> 47];
                    at = at.wrapping_add(entry).wrapping_mul(0x9e3779b97f4a7c15);
                }
                self.$field[0] = at;
            }
        }
    };
}

counter!(Invoices, amounts);
counter!(Sensors, readings);

#[inline(never)]
fn run(counter: &mut dyn Counter) {
    let pointer: *mut dyn Counter = counter;
    for _ in 0..100 {
        // A volatile read hides which method it is.
        unsafe { (*std::ptr::read_volatile(&pointer)).count() }
    }
}

fn main() {
    let mut invoices = Box::new(Invoices { amounts: [1; 1 << 17] });
    let mut sensors = Box::new(Sensors { readings: [1; 1 << 17] });
    run(&mut *invoices);
    run(&mut *sensors);
}
