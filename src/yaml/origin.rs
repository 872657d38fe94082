//! Where a value was written.

/// A file's number in the run's table of files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u32);

/// A span of bytes in a file's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Origin {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Origin {
    /// Nothing is known of where the value comes from.
    pub const NONE: Self = Self::whole_file(FileId(u32::MAX));
    /// The API server fills the value in.
    pub const SERVER_DEFAULT: Self = Self { end: 1, ..Self::NONE };
    /// A cluster holds the value.
    pub const LIVE: Self = Self { end: 2, ..Self::NONE };

    /// It is shown at the file's start.
    pub const fn whole_file(file: FileId) -> Self {
        Self { file, start: 0, end: 0 }
    }

    /// Files are far smaller than 4 GiB by the size limit, so offsets fit.
    pub fn new(file: FileId, span: std::ops::Range<usize>) -> Self {
        Self { file, start: span.start as u32, end: span.end as u32 }
    }

    pub fn is_whole_file(self) -> bool {
        self.end == 0
    }

    /// Whether a file, or text that a program generated, holds the value.
    pub fn is_known(self) -> bool {
        self.file != Self::NONE.file
    }

    pub fn or(self, fallback: Self) -> Self {
        if self.is_known() { self } else { fallback }
    }
}

impl Default for Origin {
    fn default() -> Self {
        Self::NONE
    }
}
