// Draws marks in order: rectangles, discs, text and colour bars. A mark is its kind, its colour, its place in `atlas`
// and a spare word, and then its box in pixels.
//
// A workgroup takes a tile of 16 by 16 pixels. Its threads test 256 marks at a time against the tile and note the hits
// in a bit set, which keeps their order; then each blends those into its own pixel. So the host sorts nothing, and
// marks that a kernel made are drawn where they are.
{% include "viz/paint/blend.wgsl" %}

const THREADS = 256u;

var<workgroup> hits: array<atomic<u32>, 8>;

fn box_of(mark: u32) -> vec4<f32> { return bitcast<vec4<f32>>(marks[2u * mark + 1u]); }

fn apply(under: u32, mark: u32, corner: vec2<f32>) -> u32 {
    let head = marks[2u * mark];
    let box = box_of(mark);
    if head.x == {{ MarkKind::Disc.code() }}u {
        let reach = 0.5 * (box.z - box.x) + 0.5;
        return blend(under, head.y, p.opacity * saturate(reach - distance(corner + 0.5, 0.5 * (box.xy + box.zw))));
    }
    let overlap = saturate(min(box.zw, corner + 1.0) - max(box.xy, corner));
    let share = overlap.x * overlap.y;
    if share <= 0.0 { return under; }
    if head.x == {{ MarkKind::Rect.code() }}u { return blend(under, head.y, p.opacity * share); }
    let offset = vec2<u32>(corner - box.xy);
    if head.x == {{ MarkKind::Ramp.code() }}u { return blend(under, atlas[head.z / 4u + offset.y], p.opacity); }
    let byte = head.z + offset.y * u32(box.z - box.x) + offset.x;
    return blend(under, head.y, p.opacity * f32((atlas[byte / 4u] >> (byte % 4u * 8u)) & 255u) / 255.0);
}

fn work(tile: u32, thread: u32) {
    let across = (p.width + 15u) / 16u;
    let first = 16u * vec2(tile % across, tile / across);
    let pixel = first + vec2(thread % 16u, thread / 16u);
    let inside = all(pixel < vec2(p.width, p.height));
    let origin = vec2<f32>(first + vec2(p.left, p.top));
    var color = p.background;
    if inside && p.clears == 0u { color = canvas[on_canvas(pixel)]; }
    let old = color;

    for (var batch = p.first; batch < p.end; batch += THREADS) {
        if thread < 8u { atomicStore(&hits[thread], 0u); }
        workgroupBarrier();
        if batch + thread < p.end {
            let box = box_of(batch + thread);
            // A disc's soft edge reaches past its box.
            if all(box.xy < origin + 16.5) && all(box.zw > origin - 0.5) { atomicOr(&hits[thread / 32u], 1u << (thread % 32u)); }
        }
        workgroupBarrier();
        for (var word = 0u; word < 8u; word++) {
            for (var bits = atomicLoad(&hits[word]); bits != 0u; bits &= bits - 1u) {
                color = apply(color, batch + 32u * word + firstTrailingBit(bits), origin + vec2<f32>(pixel - first));
            }
        }
        workgroupBarrier();
    }
    if inside && (p.clears != 0u || color != old) { canvas[on_canvas(pixel)] = color; }
}

{% include "viz/common/entry.wgsl" %}
