fn load_key(index: u32) -> Key {
{%- if scalar.words() == 2 %}
    return Key(input[p.input_at + 2u * index], input[p.input_at + 2u * index + 1u]);
{%- else %}
    return input[p.input_at + index];
{%- endif %}
}
