// Blocks that optimised code shows only in an iterator or in one of rustc's own variables.

use std::collections::VecDeque;

fn opaque<T: Copy>(value: T) -> T {
    // SAFETY: it reads a local.
    unsafe { std::ptr::read_volatile(&value) }
}

fn words(units: usize) -> usize {
    opaque(units << 13)
}

#[inline(never)]
fn looped() {
    let mut ring: VecDeque<u64> = (0..words(2) - 1).map(|i| i as u64).collect();
    for _ in 0..opaque(3) {
        for (i, each) in ring.iter_mut().enumerate() {
            *each += opaque(i as u64);
        }
    }
}

#[inline(never)]
#[allow(clippy::while_let_on_iterator)] // a `for` would move it into a variable of rustc
fn stepped() {
    let mut queue: VecDeque<u64> = (0..words(4) - 1).map(|i| i as u64).collect();
    let mut cursor = queue.iter_mut();
    while let Some(each) = cursor.next() {
        *each += opaque(1);
    }
}

#[inline(always)]
fn ones(units: usize) -> Option<Vec<u64>> {
    opaque(true).then(|| vec![1; words(units)])
}

#[inline(never)]
fn tried() -> Option<u64> {
    let found = ones(5)?;
    Some(opaque(found[opaque(3)]))
}

#[inline(never)]
fn own_val() {
    let val = vec![1u64; words(6)];
    opaque(val[opaque(3)]);
}

#[inline(never)]
fn temporary() {
    for each in vec![1u64; words(7)] {
        opaque(each);
    }
}

fn main() {
    looped();
    stepped();
    tried();
    own_val();
    temporary();
}
