//! Inter and JetBrains Mono where they are installed, or lie in `fonts` beside the program; else the fonts that come with egui.

use std::sync::Arc;

use egui::{FontData, FontDefinitions, FontFamily, FontId};
use fontique::{Attributes, Collection, CollectionOptions, FontWeight, QueryStatus, SourceCache};

fn strong_family() -> FontFamily {
    FontFamily::Name("strong".into())
}

pub fn body() -> FontId {
    FontId::proportional(13.0)
}

pub fn small() -> FontId {
    FontId::proportional(11.5)
}

pub fn strong(size: f32) -> FontId {
    FontId::new(size, strong_family())
}

/// Of a character in [`figures`].
pub const FIGURE_WIDTH: f32 = 7.3;

pub fn figures() -> FontId {
    FontId::monospace(12.0)
}

pub fn bundled() -> FontDefinitions {
    let mut fonts = FontDefinitions::default();
    fonts.families.insert(strong_family(), fonts.families[&FontFamily::Proportional].clone());
    fonts
}

pub fn from_system() -> FontDefinitions {
    let mut fonts = bundled();
    let mut collection = Collection::new(CollectionOptions::default());
    collection.load_fonts_from_paths(std::env::current_exe().map(|program| program.with_file_name("fonts")));
    let mut files = SourceCache::default();
    for (family, name, weight) in [
        (FontFamily::Proportional, "Inter", FontWeight::NORMAL),
        (strong_family(), "Inter", FontWeight::SEMI_BOLD),
        (FontFamily::Monospace, "JetBrains Mono", FontWeight::NORMAL),
    ] {
        let mut query = collection.query(&mut files);
        query.set_families([name]);
        query.set_attributes(Attributes { weight, ..Attributes::default() });
        query.matches_with(|font| {
            let key = format!("{name} {weight}");
            let data = FontData::from_blob(font.blob.clone().into_raw_parts().0, font.index);
            fonts.font_data.insert(key.clone(), Arc::new(data));
            fonts.families.entry(family.clone()).or_default().insert(0, key);
            QueryStatus::Stop
        });
    }
    fonts
}
