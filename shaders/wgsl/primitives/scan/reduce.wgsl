// Reduces each tile to one value, in a fixed order. The launcher repeats that until one is left, so a float sum's
// error grows with the logarithm of the length.
fn work(tile: u32, width: u32) {
    let len = live();
    {
{% include "primitives/scan/rounds.wgsl" %}
        if thread == 0u {
            // An argmin's last step skips the key and writes the index alone.
            let at = p.output_at + tile * ({{ tile.sum_words() }}u - p.skip) - p.skip;
{%- for word in 0..tile.sum_words() %}
            if {{ word }}u >= p.skip { output[at + {{ word }}u] = spine.total[{{ word }}]; }
{%- endfor %}
        }
    }
}
