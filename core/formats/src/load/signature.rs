//! Names the formats that hold recordings but are not read, and says how to go on with each.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Format {
    /// With its article.
    pub name: &'static str,
    pub remedy: &'static str,
    /// Whether the format is as often used for calibrations and settings.
    pub is_general: bool,
}

const AS_CSV: &str = "export it as CSV";
const UNPACK: &str = "unpack it";

const fn log(name: &'static str, remedy: &'static str) -> Format {
    Format { name, remedy, is_general: false }
}

const fn general(name: &'static str, remedy: &'static str) -> Format {
    Format { name, remedy, is_general: true }
}

/// The start of the remedy for a format that is read, but only under its own extension.
const RENAME: &str = "rename it to .";

const WORKBOOK: Format = general("a spreadsheet workbook", "save it as .xlsx");
const POINT_CLOUD: Format = general("a point cloud", "list its times in a table");
const MAT: Format = general("a MATLAB file", AS_CSV);
const CAPTURE: Format = log("a network capture", AS_CSV);
const NUMPY: Format = general("a NumPy array", "save it as CSV");

/// The bytes that a format has at an offset.
const SIGNATURES: &[(usize, &[u8], Format)] = &[
    (0, b"version https://git-lfs", log("a Git LFS pointer, and not the file itself", "run `git lfs pull`")),
    (0, b"#ROSBAG V2", log("a ROS 1 bag", "rename it to .bag")),
    (0, b"#ROSBAG V", log("a ROS bag from before 2010", "`rosbag fix` makes a new one of it")),
    (0, b"\x89MCAP0", log("an MCAP file under another name", "rename it to .mcap")),
    (0, b"PAR1", log("a Parquet file under another name", "rename it to .parquet")),
    (0, b"SQLite format 3", general("an SQLite database", "export its tables as CSV")),
    (0, b"ULog\x01\x12\x35", log("a PX4 ULog", "rename it to .ulg")),
    (0, b"\xa3\x95\x80", log("an ArduPilot DataFlash log", "rename it to .bin")),
    (0, b"H Product:Blackbox", log("a Betaflight blackbox log", "`blackbox_decode` makes a table of it")),
    (0, b"LOGG", log("a Vector BLF log", "rename it to .blf")),
    (0, b"MDF     ", log("an ASAM MDF file", "rename it to .mf4")),
    (0, b"UnFinMF ", log("an ASAM MDF file", "rename it to .mf4")),
    (0, b"XDF:", log("an LSL XDF file", "rename it to .xdf")),
    (0, b"0       ", log("an EDF file", "rename it to .edf")),
    (0, b"\xffBIOSEMI", log("a BioSemi BDF file", "rename it to .bdf")),
    (0, b";$FILEVERSION", log("a PEAK CAN trace", "convert it to ASC")),
    (0, b"TDSm", log("an NI TDMS file", AS_CSV)),
    (0, b"MD\xfc\x03", log("an Axivity CWA file", AS_CSV)),
    (8, b".FIT", log("a Garmin FIT file", "rename it to .fit")),
    (0, b"\xb5\x62", log("a u-blox UBX log", "convert it to NMEA or CSV")),
    (0, b"#!AER-DAT", log("an AEDAT event camera file", AS_CSV)),
    (0, b"VisionRecord", log("a VRS file", "extract its streams")),
    (0, b"RRF", log("a Rerun recording", "export it as MCAP or Parquet")),
    (0, b"ARROW1", general("an Arrow file", "save it as Parquet")),
    (0, b"\x93NUMPY", NUMPY),
    (0, b"\x89HDF\r\n", general("an HDF5 file", "rename it to .h5")),
    (0, b"CDF\x01", general("a NetCDF file", AS_CSV)),
    (0, b"MATLAB ", MAT),
    (0, b"\xd4\xc3\xb2\xa1", CAPTURE),
    (0, b"\x4d\x3c\xb2\xa1", CAPTURE),
    (0, b"\x0a\x0d\x0d\x0a", CAPTURE),
    (0, b"LASF", POINT_CLOUD),
    (0, b"# .PCD", POINT_CLOUD),
    (0, b"\xd0\xcf\x11\xe0", WORKBOOK),
    (0, b"\x1f\x8b", general("packed with gzip", UNPACK)),
    (0, b"\x28\xb5\x2f\xfd", general("packed with zstd", UNPACK)),
    (0, b"BZh", general("packed with bzip2", UNPACK)),
    (0, b"\xfd7zXZ", general("packed with xz", UNPACK)),
    (0, b"\x04\x22\x4d\x18", general("packed with LZ4", UNPACK)),
    (0, b"7z\xbc\xaf", general("a 7-Zip archive", UNPACK)),
    (0, b"Rar!", general("a RAR archive", UNPACK)),
    (257, b"ustar", general("a tar archive", UNPACK)),
    (0, b"PK\x03\x04", general("a zip archive", "unpack it, or name it as an input")),
];

/// For formats without a signature, or that share one.
const EXTENSIONS: &[(&[&str], Format)] = &[
    (&["xls", "ods"], WORKBOOK),
    (&["npz"], NUMPY),
    (&["c3d"], log("a C3D motion capture", AS_CSV)),
    (&["svo", "svo2"], log("a ZED SVO recording", "export it as video")),
    (&["tcx"], log("a TCX track", "convert it to GPX")),
    (&["igc"], log("an IGC flight log", "convert it to GPX")),
    (&["pkl", "pickle"], general("a Python pickle", "save it as CSV or Parquet")),
];

/// By the first bytes of a file, or else by its extension in lower case.
pub(crate) fn format_of(head: &[u8], extension: &str) -> Option<Format> {
    let has =
        |&&(offset, bytes, _): &&(usize, &[u8], Format)| head.get(offset..).is_some_and(|rest| rest.starts_with(bytes));
    // A table whose first cell is 0 and some blanks is no EDF file.
    let is_edf_like = head.starts_with(b"0       ") && head[..head.len().min(256)].contains(&b'\n');
    let by_bytes = SIGNATURES.iter().find(has).map(|(.., format)| *format).filter(|_| !is_edf_like);
    // A file that has that extension already was refused by its reader, whose message is the better one.
    let by_bytes =
        by_bytes.filter(|format| format.remedy.strip_prefix(RENAME) != Some(&extension.replace("hdf5", "h5")));
    let by_extension = EXTENSIONS.iter().find(|(known, _)| known.contains(&extension)).map(|(_, format)| *format);
    by_bytes.filter(|format| !format.is_general).or(by_extension).or(by_bytes)
}
