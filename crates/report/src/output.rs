use crate::{Comparison, Report, render};

impl Report {
    pub fn markdown(&self) -> String {
        render::report(self).markdown()
    }

    pub fn json(&self) -> String {
        render::json(self)
    }

    /// One page that needs no other file, no script and no network.
    pub fn html(&self) -> String {
        render::report(self).html()
    }
}

impl Comparison {
    pub fn markdown(&self) -> String {
        render::comparison(self).markdown()
    }

    pub fn json(&self) -> String {
        render::json(self)
    }

    pub fn html(&self) -> String {
        render::comparison(self).html()
    }
}
