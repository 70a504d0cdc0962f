// Counts the digits of `p.span` keys a group, at `p.places` places from bit `p.shift` up.
//
// The counts are added to `state`, a place after another. With `p.by_tile` they are instead stored as a table, by
// digit and then by group, whose exclusive sum says where each tile's keys go.
const THREADS = DIGITS;
const PLACES = {{ 4 * scalar.words() }}u;
const STEPS = {{ CountDigits::STEP / THREADS }}u;

var<workgroup> tally: array<atomic<u32>, PLACES * DIGITS>;

fn note(key: Key, bar: Key) {
{%- if narrowing %}
    // For top-k: only keys whose higher digits are those of the threshold so far.
    let higher = key_of(p.higher_low, p.higher_high);
    if same(sortable(key) & higher, bar) { atomicAdd(&tally[digit_at(key, p.shift)], 1u); }
{%- else %}
    atomicAdd(&tally[digit_at(key, p.shift)], 1u);
{%- for place in 1..4 * scalar.words() %}
    if {{ place }}u < p.places { atomicAdd(&tally[{{ place }}u * DIGITS + digit_at(key, p.shift + {{ 8 * place }}u)], 1u); }
{%- endfor %}
{%- endif %}
}

fn work(group: u32, width: u32) {
    for (var place = 0u; place < p.places; place++) { atomicStore(&tally[place * DIGITS + thread], 0u); }
    workgroupBarrier();
    let bar = {% if narrowing %}key_of(threshold[0], threshold[1]){% else %}Key(){% endif %};
    let end = min((group + 1u) * p.span, live());
    var first = group * p.span + thread;
    for (; first + (STEPS - 1u) * THREADS < end; first += STEPS * THREADS) {
{%- for step in 0..CountDigits::STEP / THREADS %}
        let key{{ step }} = load_key(first + {{ step }}u * THREADS);
{%- endfor %}
{%- for step in 0..CountDigits::STEP / THREADS %}
        note(key{{ step }}, bar);
{%- endfor %}
    }
    for (; first < end; first += THREADS) { note(load_key(first), bar); }
    workgroupBarrier();

    if p.by_tile != 0u {
        atomicStore(&state[p.state_at + thread * p.groups + group], atomicLoad(&tally[thread]));
        return;
    }
    for (var place = 0u; place < p.places; place++) {
        let seen = atomicLoad(&tally[place * DIGITS + thread]);
        if seen != 0u { atomicAdd(&state[p.state_at + place * DIGITS + thread], seen); }
    }
}
