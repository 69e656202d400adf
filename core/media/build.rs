//! Tells the crate where the linked FFmpeg keeps a track's side data.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(side_data_in_parameters)");
    if std::env::var("DEP_FFMPEG_FFMPEG_6_1").is_ok_and(|value| value == "true") {
        println!("cargo::rustc-cfg=side_data_in_parameters");
    }
}
