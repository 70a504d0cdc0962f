// A scan in one pass: each workgroup scans a tile, publishes its total, and looks back for the sum before it.
//
// No wait is unbounded, since some GPUs promise no progress between workgroups. When a tile's total does not come,
// this group computes and publishes it, with the very instructions that its owner would have used, and afterwards
// loads its own tile again. So the fallback costs neither registers nor code.
//
// In place, that second reader could meet the owner's output. So a first launch, with `p.rehearse`, publishes every
// total, and the second never waits.
{% include "primitives/scan/look_back.wgsl" %}

{% let words = tile.algebra.words() -%}
{% if totals -%}
{% include "primitives/common/mask.wgsl" %}

// Stores the sum at each segment's last item, as the output for that segment.
fn store_run(first: u32, len: u32, run: array<Sum, RUN>) {
{%- for item in 0..tile.run() %}
    if first + {{ item }}u < len && (first + {{ item + 1 }}u == len || is_marked(first + {{ item + 1 }}u)) {
        let at = p.output_at + (marked_before(first + {{ item + 1 }}u) - 1u) * {{ words }}u;
{%- for word in 0..words %}
        output[at + {{ word }}u] = run[{{ item }}][{{ word }}];
{%- endfor %}
    }
{%- endfor %}
}
{%- else -%}
fn store_run(first: u32, len: u32, run: array<Sum, RUN>) {
    let at = p.output_at + first * {{ words }}u;
{%- if tile.vectors %}
    if first + RUN <= len {
{%- for vector in 0..tile.run() * words / 4 %}
        output[at / 4u + {{ vector }}u] = vec4({% for word in 4 * vector..4 * vector + 4 %}run[{{ word / words }}][{{ word % words }}], {% endfor %});
{%- endfor %}
        return;
    }
{%- endif %}
{%- for item in 0..tile.run() %}
    if first + {{ item }}u < len {
{%- for word in item * words..item * words + words %}
{%- if tile.vectors %}
        output[at / 4u + {{ word / 4 }}u][{{ word % 4 }}] = run[{{ item }}][{{ word % words }}];
{%- else %}
        output[at + {{ word }}u] = run[{{ item }}][{{ word % words }}];
{%- endif %}
{%- endfor %}
    }
{%- endfor %}
}
{%- endif %}

// What an item's result holds of its own run.
fn within_run(before: Sum, through: Sum, item: Sum) -> Sum {
{%- if tile.segmented %}
    return either(through, either(before, sum_of(neutral(), 1u), item[{{ words }}] != 0u), p.exclusive != 0u);
{%- else %}
    return either(through, before, p.exclusive != 0u);
{%- endif %}
}

var<workgroup> ticket: u32;

fn work(group: u32, width: u32) {
    var own = group;
    // Tiles that are handed out in order of arrival wait only for groups that have started.
    if p.tickets != 0u {
        if thread == 0u { ticket = atomicAdd(&state[0], 1u); }
        own = workgroupUniformLoad(&ticket);
    }
    let len = live();
    if own * TILE >= len { return; }

    var tile = own;
    var settled = false;
    loop {
{% include "primitives/scan/rounds.wgsl" %}
{%- for round in 0..tile.rounds %}
{%- if tile.subgroups %}
        let below{{ round }} = either(zero(), shuffle_up(lanes{{ round }}, 1u), lane > 0u);
        let start{{ round }} = add(spine.before, add(ahead{{ round }}, below{{ round }}));
{%- else %}
        let start{{ round }} = add(spine.before, ahead{{ round }});
{%- endif %}
{%- for item in 0..tile.run() %}
        let local{{ round }}_{{ item }} = add(start{{ round }}, within_run(
{%- if item == 0 %}zero(){% else %}upto{{ round }}_{{ item - 1 }}{% endif %}, upto{{ round }}_{{ item }}, run{{ round }}[{{ item }}]));
{%- endfor %}
{%- endfor %}

        if !settled {
            // Tests force the fallback by having every `p.stall`th tile keep its total to itself.
            let silent = tile == own && p.stall != 0u && own % max(p.stall, 1u) == 0u;
            if thread == 0u && tile + 1u < p.groups && !silent { publish(total_at(tile), spine.total); }
            if p.rehearse != 0u { break; }
            var stalled = NONE;
            if own == 0u {
                prefix = carried();
            } else {
                if tile != own { storageBarrier(); }
                stalled = look_back(own);
            }
            settled = stalled == NONE;
            if !settled || tile != own {
                tile = select(stalled, own, settled);
                workgroupBarrier();
                continue;
            }
        }

{%- for round in 0..tile.rounds %}
        store_run(run_start(own, {{ round }}u), len, array<Sum, RUN>(
{%- for item in 0..tile.run() %}add(prefix, local{{ round }}_{{ item }}), {% endfor %}));
{%- endfor %}
        if thread == 0u && own + 1u == p.groups {
            let sum = add(prefix, spine.total);
{%- for word in 0..tile.sum_words() %}
            carry[p.part * {{ tile.sum_words() }}u + {{ word }}u] = sum[{{ word }}];
{%- endfor %}
        }
        break;
    }
}
