use std::path::Path;

use shulin::{Algorithm, Criterion, Direction, Forest, Runtime, Table, Target};
use shulin_io::{Model, read_table, write_atomically};

fn cars() -> Table<'static> {
    read_table(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../data/cars.csv")).unwrap()
}

fn models() -> Vec<(&'static str, Model)> {
    let builder = || Forest::builder().trees(3).skip_missing_targets(true);
    let cases = [
        ("classes", builder(), Target::column("Type")),
        ("numbers", builder().algorithm(Algorithm::Extra), Target::column("Mileage")),
        (
            "medians",
            builder()
                .criterion(Criterion::AbsoluteError)
                .monotone("Mileage", Direction::Decreasing),
            Target::column("Price"),
        ),
        ("id3", builder().algorithm(Algorithm::Id3), Target::column("Type")),
        (
            "conditional",
            Forest::single_tree().algorithm(Algorithm::Conditional).replace(true),
            Target::column("Price"),
        ),
        (
            "survival",
            builder()
                .event_value("Small")
                .censored(["Compact", "Large", "Medium", "Sporty", "Van"]),
            Target::survival("Price", "Type"),
        ),
        ("c45", builder().algorithm(Algorithm::C45), Target::column("Type")),
        (
            "two-targets",
            builder().min_leaf(4).weight("Price"),
            Target::columns(["Type", "Reliability"]),
        ),
    ];
    cases
        .into_iter()
        .map(|(name, builder, target)| (name, builder.fit(&cars(), target).unwrap().into()))
        .collect()
}

fn load(bytes: &[u8]) -> shulin_io::Result<Model> {
    Model::from_bytes(bytes, Runtime::with_threads(1))
}

#[test]
fn saving_and_loading_changes_nothing() {
    for (name, model) in models() {
        let bytes = model.to_bytes().unwrap();
        let loaded = load(&bytes).unwrap();
        assert_eq!(loaded.to_bytes().unwrap(), bytes, "{name}");
        assert!(
            (0..model.forest.trees().len())
                .all(|tree| loaded.forest.describe_tree(tree) == model.forest.describe_tree(tree)),
            "{name}"
        );
        assert_eq!(
            loaded.forest.out_of_bag(&cars()).unwrap().evaluation,
            model.forest.out_of_bag(&cars()).unwrap().evaluation
        );
    }
}

/// Every release must open these files and give these predictions. They are never rewritten; a
/// new format adds a folder.
#[test]
fn stored_models_still_open() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files/format-1");
    let expected = [
        ("classes", 41125.666666666664, 0.5617977528089888),
        ("numbers", 166668.20517847163, 4.3383557384253155),
        ("medians", 111211407.83333336, 8309.066517598872),
        ("estimated", 159067.54627042607, 3.163057242994465),
        ("two-targets", 150680.67228431292, 0.5839624525453044),
    ];
    for (name, weighted_sum, out_of_bag_error) in expected {
        let forest = Model::load(folder.join(format!("{name}.shulin"))).unwrap().forest;
        let predictions = forest.predict(&cars()).unwrap();
        assert_eq!(
            predictions
                .values()
                .iter()
                .zip(1..)
                .map(|(value, at)| value * f64::from(at))
                .sum::<f64>(),
            weighted_sum,
            "{name}"
        );
        assert_eq!(
            forest.out_of_bag(&cars()).unwrap().scores().error(),
            out_of_bag_error,
            "{name}"
        );
    }
}

#[test]
fn a_truncated_altered_or_newer_file_is_refused() {
    let bytes = models()[0].1.to_bytes().unwrap();
    for at in 0..bytes.len() {
        let mut altered = bytes.clone();
        altered[at] ^= 1;
        assert!(load(&bytes[..at]).is_err() && load(&altered).is_err(), "byte {at}");
    }
    let mut newer = bytes;
    newer[8] = 2;
    assert_eq!(&*load(&newer).unwrap_err().remedy, "upgrade shulin");
    assert!(load(b"x,y\n1,2\n").unwrap_err().problem.contains("not a shulin model"));
}

#[test]
fn damage_behind_a_valid_checksum_never_panics() {
    let (table, mut loaded) = (cars(), 0);
    for (_, model) in models() {
        let bytes = model.to_bytes().unwrap();
        for (at, change) in (20..bytes.len()).flat_map(|at| [(at, 1), (at, 0x14)]) {
            let mut altered = bytes.clone();
            altered[at] ^= change;
            let checksum = twox_hash::XxHash3_64::oneshot(&altered[20..]);
            altered[12..20].copy_from_slice(&checksum.to_le_bytes());
            if let Ok(Model { forest, .. }) = load(&altered) {
                loaded += usize::from(
                    forest.predict(&table).is_ok() && forest.impurity_importance().is_ok(),
                );
            }
        }
    }
    assert!(loaded > 100, "some changes are harmless");
}

#[cfg(unix)]
#[test]
fn writing_keeps_permissions_and_links_and_leaves_nothing_behind() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("model"), folder.path().join("link"));
    std::fs::write(&file, "old").unwrap();
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    write_atomically(&link, b"new").unwrap();
    assert_eq!(
        (std::fs::read(&file).unwrap(), file.metadata().unwrap().permissions().mode() & 0o777),
        (b"new".to_vec(), 0o640)
    );
    assert!(link.is_symlink() && folder.path().read_dir().unwrap().count() == 2);
    assert!(
        write_atomically(folder.path().join("absent/model"), b"new")
            .unwrap_err()
            .problem
            .contains("cannot write")
    );
}

#[test]
fn a_model_that_would_unpack_past_the_limit_is_refused_unopened() {
    // A zstd frame that declares 8 GiB, and is otherwise empty.
    let frame = [&b"\x28\xb5\x2f\xfd\xe0"[..], &(8_u64 << 30).to_le_bytes(), b"\x01\0\0"].concat();
    let body = postcard::to_stdvec(&("{}", vec![[&frame; 6]])).unwrap();
    let checksum = twox_hash::XxHash3_64::oneshot(&body).to_le_bytes();
    let file = [&b"\x89shulin\n\x01\0\0\0"[..], &checksum, &body].concat();
    assert!(Model::from_bytes(&file, Runtime::default()).unwrap_err().problem.contains("16 GiB"));
}
