// Makes a round mark of each point, and lists the values that will colour them. A masked point gets an empty mark and
// a missing value; one that has no value gets 0.
{%- import "viz/common/column.wgsl" as read %}
{% include "viz/common/number.wgsl" %}
{% include "viz/common/elements.wgsl" %}
{% include "viz/common/axis.wgsl" %}
{% include "viz/common/category.wgsl" %}
{% call read::column("xs") %}{% endcall %}
{% call read::column("ys") %}{% endcall %}
{% call read::column("vs") %}{% endcall %}

const THREADS = 64u;

fn work(group: u32, thread: u32) {
    let i = group * THREADS + thread;
    if i >= p.len { return; }
    let x = xs(i);
    let y = ys(i);
    var value = ZERO;
    if p.valued != 0u { value = vs(i); }
    let valid = has_place(x_axis(), x) && has_place(y_axis(), y) && is_valid_value(value);
    var box = vec4(-1.0);
    if valid {
        let centre = vec2(pixel_of(x_axis(), x), pixel_of(y_axis(), y)) + vec2(p.left, p.top);
        box = vec4(centre - p.radius, centre + p.radius);
    } else {
        atomicAdd(&masked[0], 1u);
    }
    let at = p.first + i;
    marks[2u * at] = vec4({{ MarkKind::Disc.code() }}u, 0u, 0u, 0u);
    marks[2u * at + 1u] = bitcast<vec4<u32>>(box);
    values[at] = select(MISSING, value, valid);
}

{% include "viz/common/entry.wgsl" %}
