// A Vec of structs, of which one field misses the cache.
const COUNT: usize = 1 << 17;

#[derive(Clone)]
#[repr(C)]
pub struct Body {
    pub position: [f64; 15],
    pub mass: u64,
}

#[inline(never)]
fn make_bodies() -> Vec<Body> {
    vec![Body { position: [1.0; 15], mass: 1 }; COUNT]
}

#[inline(never)]
fn hot_bodies(bodies: &[Body], round: usize) -> u64 {
    let mut sum = 0u64;
    for i in 0..COUNT {
        sum = sum.wrapping_add(bodies[(i * 40503 + round) % COUNT].mass);
    }
    sum
}

fn main() {
    let bodies = make_bodies();
    let rounds = if cfg!(debug_assertions) { 20 } else { 300 };
    println!("{}", (0..rounds).map(|round| hot_bodies(&bodies, round)).sum::<u64>());
}
