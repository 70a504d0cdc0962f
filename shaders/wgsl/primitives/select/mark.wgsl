// Tests each item, giving a mask and the number of bits in each of its words. Everything that selects or segments
// reads only that mask, so a caller's predicate is compiled into this one small kernel.
//
// A thread tests four neighbours at a time, so that only eight threads meet on a word.
const THREADS = {{ THREADS }}u;
const WORDS = {{ Mark::ITEMS / 32 }}u;

{% match test -%}
{% when Test::Flags -%}
fn passes(index: u32) -> bool {
    return input[p.input_at + index] != 0u;
}

{%- when Test::Changes(_) -%}
fn passes(index: u32) -> bool {
    return !same(ordered(load_key(index)), ordered(load_key(max(index, 1u) - 1u)));
}

{%- when Test::Threshold(_) -%}
fn passes(index: u32) -> bool {
    let key = sortable(load_key(index));
    let bar = key_of(threshold[0], threshold[1]);
    return select(less(key, bar), same(key, bar), p.ties != 0u);
}

{%- when Test::Foreign { code, arguments } -%}
fn passes(index: u32) -> bool {
    let at = p.input_at + index * {{ code.words }}u;
    return keep(array<u32, {{ code.words }}>({% for word in 0..code.words %}input[at + {{ word }}u], {% endfor %})
{%- if *arguments > 0 %}, array<u32, {{ arguments }}>({% for word in 0..*arguments %}p.argument{{ word }}, {% endfor %}){% endif %});
}
{%- endmatch %}

var<workgroup> words: array<atomic<u32>, WORDS>;

fn work(group: u32, width: u32) {
    if thread < WORDS { atomicStore(&words[thread], u32(group == 0u && thread == 0u && p.opens != 0u && live() > 0u)); }
    workgroupBarrier();
    let len = live();
    let start = group * WORDS * 32u;
    if start < len {
{%- for step in 0..Mark::ITEMS / (4 * THREADS) %}
        let first{{ step }} = start + 4u * ({{ step }}u * THREADS + thread);
        let bits{{ step }} = 0u
{%- for item in 0..4 %}
            | (u32(passes(min(first{{ step }} + {{ item }}u, len - 1u)) & (first{{ step }} + {{ item }}u < len)) << {{ item }}u)
{%- endfor %};
{%- endfor %}
{%- for step in 0..Mark::ITEMS / (4 * THREADS) %}
        atomicOr(&words[(first{{ step }} - start) / 32u], bits{{ step }} << (first{{ step }} % 32u));
{%- endfor %}
    }
    workgroupBarrier();
    let word = group * WORDS + thread;
    if thread < WORDS && word <= p.len / 32u {
        let bits = atomicLoad(&words[thread]);
        marks[word] = bits;
        counts[word] = countOneBits(bits);
    }
}
