// The least value of each colour of an equalised scale, from the sorted values. The lower limit takes the first colour
// alone, and the values above it are spread evenly. Step 0 is missing if there are none.
{% include "viz/common/number.wgsl" %}
{% include "viz/paint/limits.wgsl" %}

const THREADS = 256u;

fn count_up_to(n: Number) -> u32 {
    var low = 0u;
    var high = extent[2].x;
    while low < high {
        let middle = (low + high) / 2u;
        if less(n, sorted[middle]) { high = middle; } else { low = middle + 1u; }
    }
    return low;
}

fn work(group: u32, color: u32) {
    let ends = limits();
    let first = count_up_to(ends[0]);
    let spread = count_up_to(ends[1]) - first;
    steps[color] = MISSING;
    if spread == 0u { return; }
    let passed = spread / 256u * color + (spread % 256u * color + 255u) / 256u;
    steps[color] = select(sorted[first + max(passed, 1u) - 1u], ends[0], color == 0u);
}

{% include "viz/common/entry.wgsl" %}
