// Strokes with round ends. A pixel of `coverage` keeps the most that any covers it, from 0 to 255, so the joints of a
// line are no darker than the rest. `p.lanes` threads share the pixels of a segment, neighbours taking neighbours.

fn stroke(start: vec2<f32>, end: vec2<f32>, lane: u32) {
    // In these coordinates the segment runs more along x than along y.
    let steep = abs(end.y - start.y) > abs(end.x - start.x);
    let a = select(start, start.yx, steep);
    let run = select(end, end.yx, steep) - a;
    let size = select(vec2(p.width, p.height), vec2(p.height, p.width), steep);
    let low = min(a, a + run) - p.reach;
    let high = max(a, a + run) + p.reach;
    if any(high < vec2(0.0)) || any(low >= vec2<f32>(size)) { return; }

    let first = u32(max(low.x, 0.0));
    let steps = u32(min(high.x, f32(size.x - 1u))) + 1u - first;
    let slope = select(0.0, run.y / run.x, abs(run.x) > 1e-12);
    let half_ = p.reach * sqrt(1.0 + slope * slope);
    let across = u32(2.0 * half_) + 1u;
    let inverse = 1.0 / max(dot(run, run), 1e-12);
    for (var which = lane; which < steps * across; which += p.lanes) {
        let x = f32(first + which / across) + 0.5;
        let y = ceil(a.y + (x - a.x) * slope - half_ - 0.5) + f32(which % across) + 0.5;
        let offset = vec2(x, y) - a;
        let covered = u32(255.0 * saturate(p.reach - length(offset - saturate(dot(offset, run) * inverse) * run)) + 0.5);
        if covered == 0u || y < 0.0 || y >= f32(size.y) { continue; }
        let pixel = vec2<u32>(select(vec2(x, y), vec2(y, x), steep));
        atomicMax(&coverage[pixel.y * p.width + pixel.x], covered);
    }
}
