// The right factor of a convolution, which is never stored: column n is the patch under output pixel n.
//
// Images lie channels last and K runs over (row, column, channel) of the patch, with the channels in whole vectors.
// So a run is one aligned load or lies wholly in the padding, whatever the stride. A thread's pixels are the same at
// every step, and compilers lift their part of the address out of the loop. With whole steps, each lies within one
// tap, which is then found once for all threads. A branch round the load measured up to a quarter slower than masking it.
fn b_load(base: u32, first: u32, k: u32, k_end: u32, index: u32) -> {{self.held()}} {
    {%- if self.slab() < threads %}
    if index >= {{self.slab()}}u { return {{self.held()}}(); }
    {%- endif %}
    let run = b_run(index);
    let pixel = min(first + run.x, p.n - 1u);
    let line = pixel / p.out_width;
    let top = line % p.out_height * p.stride_y - p.padding_y;
    let left = pixel % p.out_width * p.stride_x - p.padding_x;
    let corner = base + ((line / p.out_height * p.height + top) * p.width + left) * p.b_stride
        {%- if whole_steps %} + run.y / {{vector}}u{% endif %};

    let vector = {% if whole_steps %}k{% else %}(k + run.y){% endif %} / {{vector}}u;
    let tap = vector / p.b_k_stride;
    let down = tap / p.taps_x * p.dilation_y;
    let across = tap % p.taps_x * p.dilation_x;
    // Positions in the padding wrap round to large numbers, so one comparison tests both ends.
    let inside = (top + down < p.height) & (left + across < p.width)
        {%- if !whole_steps %} & ((k_end == NO_END) | (k + run.y < k_end)){% endif %};
    let at = corner + ((down * p.width + across) * p.b_stride + vector % p.b_k_stride);
    return select({{self.held()}}(), b[select(0u, at, inside)], inside);
}
