//! The way to a place in an object. Large objects are walked with it, since it costs nothing until a problem needs it.

use super::field::Field;
use crate::schema::Schema;
use crate::yaml::{Node, Path, Step};

#[derive(Clone, Copy)]
pub(super) enum Trail<'a> {
    Start(&'a Field<'a>),
    Key(&'a Trail<'a>, &'a str),
    Item(&'a Trail<'a>, &'a Node, usize),
}

impl<'a> Trail<'a> {
    pub fn key(&'a self, key: &'a str) -> Self {
        Self::Key(self, key)
    }

    pub fn item(&'a self, element: &'a Node, index: usize) -> Self {
        Self::Item(self, element, index)
    }

    pub fn is_start(&self) -> bool {
        matches!(self, Self::Start(_))
    }

    pub fn path(&self) -> Path {
        self.resolve().0
    }

    fn resolve(&self) -> (Path, &'a Schema) {
        match *self {
            Self::Start(field) => (field.path(), field.schema),
            Self::Key(parent, key) => {
                let (mut path, schema) = parent.resolve();
                path.0.push(Step::key(key));
                (path, schema.child(key))
            }
            Self::Item(parent, element, index) => {
                let (mut path, schema) = parent.resolve();
                path.0.push(schema.step_to(element, index));
                (path, schema.item())
            }
        }
    }
}
