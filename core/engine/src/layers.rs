//! Holds the order of the layers.

use std::path::Path;

const LAYERS: [&str; 6] = ["schema", "recording", "analysis", "review", "output", "document"];
/// It belongs to no layer, and imports none.
const SHARED: &str = "threads";

#[test]
fn each_layer_imports_only_those_before_it() {
    let mut faults = Vec::new();
    for (rank, layer) in LAYERS.iter().enumerate() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer);
        for entry in walkdir::WalkDir::new(&folder).into_iter().map(Result::unwrap) {
            // Tests open their recordings through the facade.
            if !entry.file_type().is_file() || entry.file_name() == "tests.rs" {
                continue;
            }
            let text = std::fs::read_to_string(entry.path()).unwrap();
            let text = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let climbs_out = "super::".repeat(entry.depth() + usize::from(entry.file_name() != "mod.rs"));
            if text.contains(&climbs_out) {
                faults.push(format!("{} leaves its layer by {climbs_out}", entry.path().display()));
            }
            for path in text.split("crate::").skip(1) {
                let first = path.split(|letter: char| !letter.is_alphanumeric()).next().unwrap();
                if first != SHARED && !LAYERS[..=rank].contains(&first) {
                    faults.push(format!("{} imports crate::{first}", entry.path().display()));
                }
            }
        }
    }
    assert_eq!(faults, [""; 0]);
}
