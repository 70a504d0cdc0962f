// A mask has a bit for each item and one more, and zeros from the last live item on. `ranks` has, for each of its
// words, the number of bits set in the words before.
fn is_marked(index: u32) -> bool {
    return ((marks[index / 32u] >> (index % 32u)) & 1u) != 0u;
}

fn marked_before(index: u32) -> u32 {
    return ranks[index / 32u] + countOneBits(marks[index / 32u] & ((1u << (index % 32u)) - 1u));
}
