// A convolution of floats with too few filters for a matrix product. A thread takes ROWS results, one below another.
//
// For each column of the window it loads the values once for them all, so a load feeds several multiply-adds. Neighbouring
// threads read neighbouring values, whatever the width. Results side by side would share as many, but no load would coalesce.
const THREADS = {{THREADS}}u;
const ROWS = {{Column::ROWS}}u;

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = group_index(id, grid);
    let at = group * THREADS + thread;
    if group >= p.groups || at >= p.count { return; }

    // A band's filters go together, so that they find their images in the cache.
    let bands = (p.out_height + ROWS - 1u) / ROWS;
    let column = at % p.out_width;
    let row = at / p.out_width / p.filters % bands * ROWS;
    let source = at / p.out_width / p.filters / bands;
    let plane = source * p.filters + at / p.out_width % p.filters;
    // Positions in the padding wrap round to large numbers, so one comparison tests both ends.
    let top = row * {{column.stride}}u - p.padding_y;
    let left = column * p.stride_x - p.padding_x;
    {% for r in 0..Column::ROWS %}var total{{r}} = 0.0; {% endfor %}

    for (var channel = 0u; channel < p.channels; channel++) {
        let first = ((source * p.channels + channel) * p.height + top) * p.width;
        let tap = (plane % p.all_filters * p.channels + channel) * {{column.taps}}u * p.taps_x;
        for (var kx = 0u; kx < p.taps_x; kx++) {
            let x = left + kx * p.dilation_x;
            {%- for y in 0..(Column::ROWS - 1) * column.stride + column.taps %}
            let v{{y}} = select(0.0, image(first + {{y}}u * p.width + x, 0.0), (x < p.width) & (top + {{y}}u < p.height));
            {%- endfor %}
            {%- for ky in 0..column.taps %}
            let factor{{ky}} = weight(tap + {{ky}}u * p.taps_x + kx, 0.0);
            {% for r in 0..Column::ROWS %}total{{r}} = fma(v{{r * column.stride + ky}}, factor{{ky}}, total{{r}}); {% endfor %}
            {%- endfor %}
        }
    }
    let start = (plane * p.out_height + row) * p.out_width + column;
    {%- for r in 0..Column::ROWS %}
    if row + {{r}}u < p.out_height {
        let i = start + {{r}}u * p.out_width;
        store(i, finish(i, total{{r}}));
    }
    {%- endfor %}
}
