    // The row is too long for registers, so a workgroup reads it twice: for its statistics, and to finish it. Each thread
    // keeps statistics about a reference of its own, and those are then joined. A row is at least a step long.
    {%- let each = self.streamed_loads() %}
    const STEP = {{each}}u * TEAM;
    let start = group * p.len;
{% if self.exponentiates() %}
    var highest = -3.4028234e38f;
    var sum = Values();
{%- else %}
    {%- if op == RowOp::Standardize %}
    // The mean of the first few, so that one outlier cancels little; and that about the first, so that a constant's is exact.
    let first = value(start * WIDTH, Values()){% if four %}.x{% endif %};
    var sample = Values();
    for (var at = thread; at < STEP; at += TEAM) { sample += value((start + at) * WIDTH, Values()) - first; }
    let origin = sealed_f32(first + own_sum(sample) / f32({{each}}u * WIDTH));
    {%- else %}
    const origin = 0.0;
    {%- endif %}
    var sum = Values();
    var squares = Values();
{%- endif %}
    for (var at = thread; at < p.len; at += STEP) {
        {%- for n in 0..each %}
        let v{{n}} = value((start + min(at + {{n}}u * TEAM, p.len - 1u)) * WIDTH, Values());
        {%- endfor %}
        {%- if self.exponentiates() %}
        var peaks = Values(highest);
        {% for n in 0..each %}peaks = max(peaks, v{{n}}); {% endfor %}
        let next = own_max(peaks);
        sum *= exp(highest - next);
        highest = next;
        {%- for n in 0..each %}
        sum += select(Values(), exp(v{{n}} - next), at + {{n}}u * TEAM < p.len);
        {%- endfor %}
        {%- else %}
        {%- for n in 0..each %}
        let deviation{{n}} = select(Values(), v{{n}} - origin, at + {{n}}u * TEAM < p.len);
        sum += deviation{{n}};
        squares = fma(deviation{{n}}, deviation{{n}}, squares);
        {%- endfor %}
        {%- endif %}
    }
{% if self.exponentiates() %}
    let centre = team_max(highest, lanes);
    let term = softmax_term(team_sum(own_sum(sum) * exp(highest - centre), lanes));
{%- else %}
    let count = f32(p.len * WIDTH);
    {%- if op == RowOp::Standardize %}
    let own_count = f32((p.len - thread + TEAM - 1u) / TEAM * WIDTH);
    let centre = sealed_f32(first + div_f32(team_sum(own_count * sealed_f32(origin - first) + own_sum(sum), lanes), count));
    let apart = sealed_f32(origin - centre);
    let spread = abs(own_sum(squares) + apart * (2.0 * own_sum(sum) + own_count * apart));
    {%- else %}
    const centre = 0.0;
    let spread = own_sum(squares);
    {%- endif %}
    let term = inverseSqrt(team_sum(spread, lanes) / count + p.epsilon);
{%- endif %}

    // Backwards, since the end of the row is what the cache still has.
    for (var left = (p.len + STEP - 1u) / STEP; left > 0u; left--) {
        let at = (left - 1u) * STEP + thread;
        {%- for n in 0..each %}
        let i{{n}} = (start + min(at + {{n}}u * TEAM, p.len - 1u)) * WIDTH;
        let v{{n}} = value(i{{n}}, Values()) - centre;
        let result{{n}} = finish(i{{n}}, {% match op %}
            {%- when RowOp::Softmax %}exp(v{{n}}) * term
            {%- when RowOp::LogSoftmax %}sealed(v{{n}}) - term
            {%- else %}v{{n}} * term
            {%- endmatch %});
        {%- endfor %}
        {%- for n in 0..each %}
        if at + {{n}}u * TEAM < p.len { store(i{{n}}, result{{n}}); }
        {%- endfor %}
    }
