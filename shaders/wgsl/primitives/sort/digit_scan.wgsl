// Two exclusive sums over the digits at once. Every thread calls it, once; thread d brings digit d's counts.
{% if self.has_subgroups() -%}
var<workgroup> partial: array<vec2<u32>, THREADS / 4u>;

fn scan_digits(counts: vec2<u32>) -> vec2<u32> {
    var before = subgroupExclusiveAdd(counts);
    if lane == lanes - 1u { partial[team] = before + counts; }
    workgroupBarrier();
    for (var other = 0u; other < DIGITS / lanes; other++) {
        before += select(vec2(0u), partial[other], other < team);
    }
    return before;
}
{%- else -%}
var<workgroup> partial: array<vec2<u32>, DIGITS + 16u>;

fn scan_digits(counts: vec2<u32>) -> vec2<u32> {
    let digit = thread % DIGITS;
    // Sixteen rows of sixteen, transposed so that the threads that walk the rows read different banks.
    let slot = digit % 16u * 16u + digit / 16u;
    if thread < DIGITS { partial[slot] = counts; }
    workgroupBarrier();
    if thread < 16u {
        var sum = vec2(0u);
        for (var at = thread; at < DIGITS; at += 16u) {
            let next = partial[at];
            partial[at] = sum;
            sum += next;
        }
        partial[DIGITS + thread] = sum;
    }
    workgroupBarrier();
    var before = partial[slot];
    for (var row = 0u; row < digit / 16u; row++) { before += partial[DIGITS + row]; }
    return before;
}
{%- endif %}
