//! What the structs of all templates are written with.

/// Declares a shader's fixed parameters once, as a Rust struct and as the fields of the WGSL one.
#[allow(unused_macros, reason = "not every folder of shaders uses it")]
macro_rules! params {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $field:ident: $scalar:ident,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub struct $name {
            $($(#[$doc])* pub $field: $scalar,)*
        }

        impl $name {
            /// Each field's name and its offset in this struct.
            pub const OFFSETS: &[(&str, usize)] = &[$((stringify!($field), std::mem::offset_of!($name, $field))),*];

            pub(crate) fn interface() -> crate::Interface {
                let params = vec![$(crate::Param { name: stringify!($field).into(), scalar: stringify!($scalar) }),*];
                crate::Interface { params, ..Default::default() }
            }
        }
    };
}
pub(crate) use params;

/// Declares an enum of operations with each one's WGSL name.
#[allow(unused_macros, reason = "not every folder of shaders uses it")]
macro_rules! operations {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $wgsl:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$doc])* $variant,)*
        }

        impl $name {
            /// Every operation.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The operation's name.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $wgsl,)*
                }
            }
        }
    };
}
#[allow(unused_imports, reason = "not every folder of shaders uses it")]
pub(crate) use operations;

/// Renders `template`, which writes only to a string and so cannot fail.
pub(crate) fn render(template: &impl askama::Template) -> String {
    template.render().expect("a template formats only numbers and strings")
}
