// One step of a radix select: finds the digit at `p.shift` of the k-th key, from the counts in `input`.
//
// `threshold` has that key's digits so far (low and high word), and how many keys with those digits are wanted.
const DIGITS = 256u;
const THREADS = DIGITS;

{% include "primitives/sort/digit_scan.wgsl" %}

fn work(group: u32, width: u32) {
    let wanted = select(threshold[2], min(p.wanted, live()), p.begins != 0u);
    storageBarrier();
    let seen = input[p.input_at + thread];
    let before = scan_digits(vec2(seen)).x;
    if before < wanted && wanted <= before + seen {
        threshold[p.shift / 32u] |= thread << (p.shift % 32u);
        threshold[2] = wanted - before;
    }
}
