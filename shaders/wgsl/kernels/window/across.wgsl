// A window slid over planes, with no staging: pooling, and the convolutions that `down.wgsl` does not take, where
// an element is used so few times that the cache does as well as a tile would. A thread takes WIDTH neighbours of a
// row of results, which share each weight and each test of a row.
{% let dtype = image.dtype().widened() %}
{%- let lanes = epilogue.width.lanes() %}
const THREADS = {{THREADS}}u;
const WIDTH = {{lanes}}u;
const NOWHERE = 0xffffffffu;

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = group_index(id, grid);
    let at = (group * THREADS + thread) * WIDTH;
    if group >= p.groups || group * THREADS + thread >= p.count { return; }

    // Positions in the padding wrap round to large numbers, so one comparison tests both ends.
    let top = at / p.out_width % p.out_height * p.stride_y - p.padding_y;
    let left = at % p.out_width * p.stride_x - p.padding_x;
    let plane = at / p.out_width / p.out_height;
    {%- for lane in 0..lanes %}
    var total{{lane}} = {{dtype.scalar()}}();
    {%- if op != WindowOp::Convolve %}
    var best{{lane}} = NOWHERE;
    {%- endif %}
    {%- endfor %}

    var tap = plane % p.all_filters * p.channels * p.taps_y * p.taps_x;
    for (var channel = 0u; channel < p.channels; channel++) {
        let first = (plane / p.filters * p.channels + channel) * p.height * p.width;
        for (var ky = 0u; ky < p.taps_y; ky++) {
            let y = top + ky * p.dilation_y;
            if y < p.height {
                for (var kx = 0u; kx < p.taps_x; kx++) {
                    {%- if op == WindowOp::Convolve %}
                    let factor = weight(tap + kx, 0.0);
                    {%- endif %}
                    {%- for lane in 0..lanes %}
                    {
                        let x = left + {{lane}}u * p.stride_x + kx * p.dilation_x;
                        let v = image(first + y * p.width + min(x, p.width - 1u), 0.0);
                        {%- if op == WindowOp::Convolve %}
                        total{{lane}} = select(total{{lane}}, add_{{dtype}}(total{{lane}}, mul_{{dtype}}(v, factor)), x < p.width);
                        {%- else %}
                        // The first NaN wins, and otherwise the first of the greatest.
                        let beats = (eq_{{dtype}}(total{{lane}}, total{{lane}}) & (1u - le_{{dtype}}(v, total{{lane}}))) != 0u;
                        if (x < p.width) & (beats | (best{{lane}} == NOWHERE)) {
                            total{{lane}} = v;
                            best{{lane}} = y * p.width + x;
                        }
                        {%- endif %}
                    }
                    {%- endfor %}
                }
            }
            tap += p.taps_x;
        }
    }
    let results = {{epilogue.product().register(epilogue.width.clone())}}(
        {%- for lane in 0..lanes %}{% if op == WindowOp::ArgMax %}best{% else %}total{% endif %}{{lane}}, {% endfor -%}
    );
    store(at, finish(at, results));
}
