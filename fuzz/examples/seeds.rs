//! Writes the pieces of some model files into a folder: `seeds FOLDER MODEL..`.

fn main() -> std::io::Result<()> {
    let mut paths = std::env::args_os().skip(1).map(std::path::PathBuf::from);
    let folder = paths.next().expect("a folder comes first");
    paths.try_for_each(|path| {
        let seed = folder.join(path.file_name().unwrap_or_default());
        std::fs::write(seed, shulin_fuzz::unpack(&std::fs::read(path)?))
    })
}
