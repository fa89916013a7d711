//! The embedded kernels.

/// `cargo xtask kernels` writes this line, with the kernel's name, before each kernel.
const MARKER: &str = "\n// kernel ";

/// A plan that is the argument of an embedded kernel. The lists in `kernels/` implement it, and the
/// same lists make the kernels, so a plan without a kernel does not compile.
pub(crate) trait Kernel: Copy {
    const SOURCE: Source;
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Source {
    pub name: &'static str,
    /// The PTX of the kernel's family, for sm_70.
    pub family: &'static &'static str,
}

/// The text of a PTX file, or nothing in a build that could not load it.
macro_rules! embedded {
    ($name:literal) => {{
        #[cfg(feature = "cuda")]
        let text = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/ptx/", $name, ".ptx"));
        #[cfg(not(feature = "cuda"))]
        let text = "";
        text
    }};
}

/// Opens a list of kernels, whose names all start with the family's.
macro_rules! family {
    ($name:literal) => {
        static FAMILY: &str = embedded!($name);
    };
}

macro_rules! kernel {
    ($name:expr, $plan:ty) => {
        impl $crate::cuda::Kernel for $plan {
            const SOURCE: $crate::cuda::Source = $crate::cuda::Source {
                name: $name,
                family: &FAMILY,
            };
        }
    };
}

/// The bf16 kernels again, with the conversion instruction that sm_80 added.
static SM80: &str = embedded!("sm80");

impl Source {
    /// A module with this kernel alone. The driver compiles all that it is given, so the first call
    /// would otherwise wait for the whole family.
    pub(super) fn module(self, major_capability: u32) -> String {
        let newer = if major_capability >= 8 {
            self.cut_from(SM80)
        } else {
            None
        };
        newer
            .or_else(|| self.cut_from(self.family))
            .expect("the PTX is built from the kernel lists")
    }

    fn cut_from(self, file: &str) -> Option<String> {
        let mut sections = file.split(MARKER);
        let declarations = sections.next()?;
        let kernel =
            sections.find_map(|section| section.strip_prefix(self.name)?.strip_prefix('\n'))?;
        Some([declarations, "\n", kernel].concat())
    }
}
