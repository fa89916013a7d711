//! The embedded kernels.

/// `cargo xtask kernels` writes this line, with the kernel's name, before each kernel.
const MARKER: &str = "// kernel ";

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
    ($name:literal) => {
        if $crate::backend::cuda::driver::IS_BUILT {
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/ptx/", $name, ".ptx"))
        } else {
            ""
        }
    };
}

/// Opens a list of kernels, whose names all start with the family's.
macro_rules! family {
    ($name:literal) => {
        static FAMILY: &str = embedded!($name);
    };
}

macro_rules! kernel {
    ($name:expr, $plan:ty) => {
        impl $crate::backend::cuda::Kernel for $plan {
            const SOURCE: $crate::backend::cuda::Source = $crate::backend::cuda::Source {
                name: $name,
                family: &FAMILY,
            };
        }

        #[cfg(test)]
        inventory::submit!($crate::backend::cuda::ptx::tests::Listed::of::<$plan>());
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
        // A copy of the source may have had its line ends changed to CRLF.
        let kernel = sections.find(|section| section.lines().next() == Some(self.name))?;
        Some([declarations, MARKER, kernel].concat())
    }
}

#[cfg(test)]
pub(super) mod tests {
    use std::alloc::Layout;
    use std::fs;

    use super::*;

    /// An entry of the lists in `kernels/`.
    pub struct Listed {
        source: Source,
        plan: Layout,
    }

    inventory::collect!(Listed);

    impl Listed {
        pub const fn of<K: Kernel>() -> Self {
            Self {
                source: K::SOURCE,
                plan: Layout::new::<K>(),
            }
        }
    }

    /// They are read from disk, because a build without a GPU back end embeds none.
    fn files() -> Vec<String> {
        let entries = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/ptx")).unwrap();
        entries
            .map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap())
            .collect()
    }

    /// The driver copies as many bytes as the kernel declares, whatever the host's plan has.
    #[test]
    fn each_plan_is_as_large_as_its_kernels_parameter() {
        let (files, mut checked) = (files(), 0);
        for Listed { source, plan } in inventory::iter::<Listed> {
            let (name, size, align) = (source.name, plan.size(), plan.align());
            let signature =
                format!(".entry {name}(\n\t.param .align {align} .b8 {name}_param_0[{size}]\n)");
            let modules: Vec<_> = files
                .iter()
                .filter_map(|file| source.cut_from(file))
                .collect();
            assert!(!modules.is_empty(), "{name} is in no PTX file");
            for module in modules {
                assert!(module.contains(&signature), "the PTX has no {signature}");
                checked += 1;
            }
        }
        assert_eq!(checked, files.concat().matches(".entry ").count());
    }

    #[test]
    fn crlf_line_ends_give_the_same_module() {
        let source = Source {
            name: "sampler_standard_gamma",
            family: &include_str!("../../../ptx/sampler.ptx"),
        };
        let module = source.cut_from(source.family).unwrap();
        assert_eq!(module.matches(".entry ").count(), 1);
        assert_eq!(
            source.cut_from(&source.family.replace('\n', "\r\n")),
            Some(module.replace('\n', "\r\n"))
        );
    }
}
