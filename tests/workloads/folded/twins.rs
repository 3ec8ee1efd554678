//! The same as twins.c. LLVM merges each pair, and leaves no symbol of the function that it drops.

#[repr(C)]
struct Invoice {
    number: u64,
    text: [u8; 4080],
    amount: u64,
}

#[repr(C)]
struct Sensor {
    serial: u64,
    label: [u8; 4080],
    reading: u64,
}

#[inline(never)]
fn new_invoices(count: usize) -> Vec<Invoice> {
    Vec::with_capacity(count)
}

#[inline(never)]
fn new_sensors(count: usize) -> Vec<Sensor> {
    Vec::with_capacity(count)
}

#[inline(never)]
fn bill(all: &mut Vec<Invoice>) {
    for i in 0..all.capacity() {
        unsafe { std::ptr::addr_of_mut!((*all.as_mut_ptr().add(i)).amount).write_volatile(1) }
    }
}

#[inline(never)]
fn measure(all: &mut Vec<Sensor>) {
    for i in 0..all.capacity() {
        unsafe { std::ptr::addr_of_mut!((*all.as_mut_ptr().add(i)).reading).write_volatile(1) }
    }
}

fn main() {
    let count = 100 * std::env::args().count();
    #[cfg(not(through_tuple))]
    let mut invoices = new_invoices(count);
    #[cfg(not(through_tuple))]
    let mut sensors = new_sensors(3 * count);
    // The results go to temporaries, so nothing shows what the caller takes them for.
    #[cfg(through_tuple)]
    let (mut invoices, mut sensors) = (new_invoices(count), new_sensors(3 * count));
    bill(&mut invoices);
    measure(&mut sensors);
}
