{#- `name`(i): element i of the binding `name`_words as a number. Its type is a parameter, so one shader reads all. -#}
{%- macro column(name) %}
fn {{ name }}(i: u32) -> Number {
    let at = p.{{ name }}_at + i;
    let kind = p.{{ name }}_kind;
    if kind == {{ Element::F32.code() }}u { return widen({{ name }}_words[at]); }
    if kind == {{ Element::Index.code() }}u { return pack(of_whole(add64(vec2(p.{{ name }}_at, p.{{ name }}_high), vec2(i, 0u)))); }
    // The two low bits of the kind are the logarithm of its size in bytes.
    let size = kind & 3u;
    if size == 3u { return decode_wide(kind, vec2({{ name }}_words[2u * at], {{ name }}_words[2u * at + 1u])); }
    return decode(kind, {{ name }}_words[at >> (2u - size)] >> ((at << (size + 3u)) & 31u));
}
{%- endmacro %}
