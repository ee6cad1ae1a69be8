//! Which files a workload read before it changed them.

pub use imp::AccessLog;

#[cfg(target_os = "linux")]
mod imp {
    use inotify::{EventMask, Inotify, WatchDescriptor, WatchMask};
    use std::collections::{HashMap, HashSet};
    use std::path::{Path, PathBuf};

    pub struct AccessLog {
        inotify: Inotify,
        files: HashMap<WatchDescriptor, PathBuf>,
    }

    impl AccessLog {
        pub fn watch<'a>(files: impl Iterator<Item = &'a Path>) -> Option<AccessLog> {
            let inotify = Inotify::init().ok()?;
            let mask = WatchMask::ACCESS | WatchMask::MODIFY;
            let watch = |file: &Path| Some((inotify.watches().add(file, mask).ok()?, file.into()));
            let files = files.filter_map(watch).collect();
            Some(AccessLog { inotify, files })
        }

        /// The files whose first event was a read.
        pub fn read_first(mut self) -> HashSet<PathBuf> {
            let mut read = HashSet::new();
            let mut buffer = [0; 4096];
            while let Ok(events) = self.inotify.read_events(&mut buffer) {
                for event in events {
                    let file = self.files.remove(&event.wd);
                    read.extend(file.filter(|_| event.mask.contains(EventMask::ACCESS)));
                }
            }
            read
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod imp {
    use std::collections::HashSet;
    use std::path::{Path, PathBuf};

    pub enum AccessLog {}

    impl AccessLog {
        pub fn watch<'a>(_files: impl Iterator<Item = &'a Path>) -> Option<AccessLog> {
            None
        }

        pub fn read_first(self) -> HashSet<PathBuf> {
            match self {}
        }
    }
}
