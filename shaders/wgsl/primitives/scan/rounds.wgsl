        // `upto{r}_{k}` covers a run up to its item k, `lanes{r}` a round up to this lane, `ahead{r}` the rounds before.
{%- for round in 0..tile.rounds %}
        let run{{ round }} = load_run(run_start(tile, {{ round }}u), len);
{%- endfor %}
{%- for round in 0..tile.rounds %}
        let upto{{ round }}_0 = run{{ round }}[0];
{%- for item in 1..tile.run() %}
        let upto{{ round }}_{{ item }} = add(upto{{ round }}_{{ item - 1 }}, run{{ round }}[{{ item }}]);
{%- endfor %}
        var lanes{{ round }} = upto{{ round }}_{{ tile.run() - 1 }};
{%- endfor %}
{%- let kept = self.rounds_apart() %}
{%- for round in kept..tile.rounds %}
        lanes0 = add(lanes0, lanes{{ round }});
{%- endfor %}
{%- if tile.subgroups %}
        for (var by = 1u; by < lanes; by *= 2u) {
{%- for round in 0..kept %}
            lanes{{ round }} = add_below(lanes{{ round }}, by);
{%- endfor %}
        }
{%- endif %}
        let ahead0 = zero();
        let ahead1 = last_lane(lanes0);
{%- for round in 1..kept %}
        let ahead{{ round + 1 }} = add(ahead{{ round }}, last_lane(lanes{{ round }}));
{%- endfor %}
        let spine = scan_teams(ahead{{ kept }});
