//! Fits sections into a size limit by choosing a level of detail for each entry. No entry is ever cut.

/// Room for the line that counts a section's missing entries.
const OMISSION_BYTES: usize = 48;

pub struct Section {
    opening: String,
    entries: Vec<Entry>,
    is_folded: bool,
}

struct Entry {
    /// Ways to write it, shortest first.
    forms: Vec<String>,
    chosen: Option<usize>,
}

impl Section {
    /// Each entry is a list of its forms, shortest first.
    pub fn open(entries: impl Iterator<Item = Vec<String>>) -> Self {
        let entries = entries.map(|forms| Entry { forms, chosen: None }).collect();
        Self { opening: String::new(), entries, is_folded: false }
    }

    /// A section that shows only its title and size until it is clicked.
    pub fn folded(title: &str, entries: impl Iterator<Item = Vec<String>>) -> Self {
        let section = Self::open(entries);
        let opening = format!("<details><summary><b>{title} ({})</b></summary>\n\n", section.entries.len());
        Self { opening, is_folded: true, ..section }
    }

    /// Text between the title and the entries, such as a table's head.
    pub fn starting_with(mut self, text: &str) -> Self {
        self.opening += text;
        self
    }

    /// The most that it takes apart from its entries.
    pub fn frame_size(&self) -> usize {
        if self.entries.is_empty() { 0 } else { self.opening.len() + OMISSION_BYTES + "\n</details>\n\n".len() }
    }

    /// Gives entries their form number `level` as far as `room` allows, and tells whether all got it.
    pub fn raise(&mut self, level: usize, room: &mut usize) -> bool {
        let mut all_fit = true;
        for entry in &mut self.entries {
            let Some(form) = entry.forms.get(level) else { continue };
            let present = entry.chosen.map_or(0, |chosen| entry.forms[chosen].len());
            match (*room + present).checked_sub(form.len()) {
                Some(left) => (*room, entry.chosen) = (left, Some(level)),
                // Entries are in order of importance, so none may appear in place of an earlier one.
                None if entry.chosen.is_none() => return false,
                None => all_fit = false,
            }
        }
        all_fit
    }

    pub fn write_to(&self, page: &mut String) {
        if self.entries.is_empty() {
            return;
        }
        page.push_str(&self.opening);
        page.extend(self.entries.iter().filter_map(|entry| Some(entry.forms[entry.chosen?].as_str())));
        if !page.ends_with("\n\n") {
            page.push('\n');
        }
        let missing = self.entries.iter().filter(|entry| entry.chosen.is_none()).count();
        if missing > 0 {
            page.push_str(&format!("*{missing} not shown.*\n\n"));
        }
        if self.is_folded {
            page.push_str("</details>\n\n");
        }
    }
}
