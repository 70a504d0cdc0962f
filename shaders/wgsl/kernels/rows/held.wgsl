    // The team holds its whole row in registers, member j taking evaluations j, j + TEAM, ..., so the row is read once.
    // Threads past the end of a row, or past the last row, reread the last one and are masked, so that every thread reaches
    // every barrier. The variance is taken about the mean, in a second pass over the registers.
    let row = group * (THREADS / TEAM) + thread / TEAM;
    let start = min(row, p.rows - 1u) * p.len;
    {%- for n in 0..held %}
    let at{{n}} = thread % TEAM + {{n}}u * TEAM;
    var v{{n}} = value((start + min(at{{n}}, p.len - 1u)) * WIDTH, Values());
    {%- endfor %}
{% if self.exponentiates() %}
    // A NaN that `max` passes over still reaches every result, through the sum.
    var highest = v0;
    {%- for n in 1..held %}
    highest = max(highest, v{{n}});
    {%- endfor %}
    let peak = team_max(own_max(highest), lanes);
    var sum = Values();
    {%- for n in 0..held %}
    {%- if op == RowOp::Softmax %}
    v{{n}} = exp(v{{n}} - peak);
    sum += select(Values(), v{{n}}, at{{n}} < p.len);
    {%- else %}
    v{{n}} -= peak;
    sum += select(Values(), exp(v{{n}}), at{{n}} < p.len);
    {%- endif %}
    {%- endfor %}
    let term = softmax_term(team_sum(own_sum(sum), lanes));
    {%- if op == RowOp::Softmax %}
    let scale = term;
    {%- else %}
    {%- for n in 0..held %}
    v{{n}} = sealed(v{{n}}) - term;
    {%- endfor %}
    const scale = 1.0;
    {%- endif %}
{%- else %}
    let count = f32(p.len * WIDTH);
    {%- if op == RowOp::RootMeanSquare %}
    const mean = 0.0;
    {%- else %}
    // Summed about the first value, so that the mean of a constant row is exact.
    let origin = value(start * WIDTH, Values()){% if four %}.x{% endif %};
    var sum = Values();
    {%- for n in 0..held %}
    sum += select(Values(), v{{n}} - origin, at{{n}} < p.len);
    {%- endfor %}
    let mean = sealed_f32(origin + div_f32(team_sum(own_sum(sum), lanes), count));
    {%- endif %}
    var squares = Values();
    {%- for n in 0..held %}
    v{{n}} -= mean;
    squares += select(Values(), v{{n}} * v{{n}}, at{{n}} < p.len);
    {%- endfor %}
    let scale = inverseSqrt(team_sum(own_sum(squares), lanes) / count + p.epsilon);
{%- endif %}

    if row >= p.rows { return; }
    {%- if !epilogue.inputs.is_empty() %}
    // With no branch between them, the epilogue's loads are all in flight at once.
    if p.len == {{held}}u * TEAM {
        {%- for n in 0..held %}
        let result{{n}} = finish((start + at{{n}}) * WIDTH, v{{n}} * scale);
        {%- endfor %}
        {%- for n in 0..held %}
        store((start + at{{n}}) * WIDTH, result{{n}});
        {%- endfor %}
        return;
    }
    {%- endif %}
    {%- for n in 0..held %}
    if at{{n}} < p.len {
        let i = (start + at{{n}}) * WIDTH;
        store(i, finish(i, v{{n}} * scale));
    }
    {%- endfor %}
