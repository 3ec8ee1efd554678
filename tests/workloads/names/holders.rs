// Objects inside the library's blocks. Nothing is freed, so that each case has fresh pages.
use std::cell::RefCell;
use std::collections::HashMap;
use std::mem::forget;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

#[repr(C)]
pub struct Order {
    pub id: u64,
    pub history: [u8; 8192],
}

#[repr(C)]
pub struct Account {
    pub cold: [u64; 6],
    pub balance: u64,
}

#[inline(never)]
fn order(id: u64) -> Order {
    Order { id, history: [id as u8; 8192] }
}

// Keeps the compiler from leaving the block out.
fn keep<T>(value: T) {
    forget(unsafe { std::ptr::read_volatile(&value) });
    forget(value);
}

#[inline(never)]
fn in_rc(id: u64) {
    keep(Rc::new(RefCell::new(order(id))));
}

#[inline(never)]
fn in_arc(id: u64) {
    keep(Arc::new(Mutex::new(order(id))));
}

#[inline(never)]
fn in_vec() {
    keep((0..64).map(order).collect::<Vec<_>>());
}

#[inline(never)]
fn in_table() {
    let mut table = HashMap::with_capacity(100_000);
    for key in 0..1000u64 {
        table.insert(key, Account { cold: [0; 6], balance: key });
    }
    keep(table);
}

#[inline(never)]
fn in_growing_table() {
    let mut table = HashMap::new();
    for key in 0..200_000u64 {
        table.insert(key, Account { cold: [0; 6], balance: key });
    }
    keep(table);
}

fn main() {
    if std::env::args().len() > 1 {
        return in_growing_table();
    }
    (0..64).for_each(in_rc);
    (0..64).for_each(in_arc);
    in_vec();
    in_table();
}
