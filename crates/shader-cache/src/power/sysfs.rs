//! Batteries and thermal zones, as Linux lists them under `/sys/class`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{Signals, Strain};

/// How far below a trip point, in thousandths of a degree, a zone counts as warm or as about to shut down.
const MARGIN: i64 = 5000;

pub(super) fn read(class: &Path) -> Signals {
    let battery = folders(&class.join("power_supply")).filter_map(|supply| discharging(&supply)).max();
    let thermal = folders(&class.join("thermal")).filter_map(|zone| strain(&zone)).max();
    Signals { battery, thermal, ..Signals::default() }
}

fn folders(parent: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(parent).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn word(folder: &Path, name: &str) -> Option<String> {
    Some(fs::read_to_string(folder.join(name)).ok()?.trim().into())
}

fn discharging(supply: &Path) -> Option<u8> {
    let says = |name, value| word(supply, name).is_some_and(|word| word == value);
    // A mouse's battery has the scope of a device.
    let is_ours = says("type", "Battery") && !says("scope", "Device") && says("status", "Discharging");
    is_ours.then(|| word(supply, "capacity").and_then(|percent| percent.parse().ok()).unwrap_or(100))
}

fn strain(zone: &Path) -> Option<Strain> {
    let degrees = |name: &str| word(zone, name)?.parse::<i64>().ok().filter(|&degrees| degrees > 0);
    let now = degrees("temp")?;
    let trips = (0..).map_while(|trip| Some((word(zone, &format!("trip_point_{trip}_type"))?, trip)));
    let strains = trips.filter_map(|(kind, trip)| {
        let below = degrees(&format!("trip_point_{trip}_temp"))? - now;
        Some(match (kind.as_str(), below) {
            ("critical" | "hot", ..=MARGIN) => Strain::Critical,
            ("passive", ..=0) => Strain::Serious,
            ("passive", ..=MARGIN) => Strain::Fair,
            _ => Strain::Nominal,
        })
    });
    strains.max()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn signals(files: &[(&str, &str)]) -> Signals {
        let class = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = class.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{text}\n")).unwrap();
        }
        read(class.path())
    }

    #[test]
    fn only_the_machines_own_discharging_battery_counts() {
        let battery = |status, scope| {
            let files = [("type", "Battery"), ("capacity", "17"), ("status", status), ("scope", scope)];
            let files = files.map(|(name, text)| (format!("power_supply/BAT0/{name}"), text));
            signals(&files.each_ref().map(|(name, text)| (name.as_str(), *text))).battery
        };
        assert_eq!(battery("Discharging", "System"), Some(17));
        assert_eq!([battery("Charging", "System"), battery("Discharging", "Device")], [None; 2]);
        assert_eq!(signals(&[]), Signals::default());
    }

    #[test]
    fn a_zone_is_judged_by_its_trip_points() {
        let thermal = |now| {
            let files = [
                ("thermal/thermal_zone0/temp", now),
                ("thermal/thermal_zone0/trip_point_0_type", "critical"),
                ("thermal/thermal_zone0/trip_point_0_temp", "105000"),
                ("thermal/thermal_zone0/trip_point_1_type", "passive"),
                ("thermal/thermal_zone0/trip_point_1_temp", "90000"),
                // Drivers list unused trip points at 0 or below.
                ("thermal/thermal_zone0/trip_point_2_type", "passive"),
                ("thermal/thermal_zone0/trip_point_2_temp", "-274000"),
            ];
            signals(&files).thermal
        };
        let strains = [Strain::Nominal, Strain::Fair, Strain::Serious, Strain::Critical];
        assert_eq!(["45000", "87000", "91000", "101000"].map(thermal), strains.map(Some));
        assert_eq!(thermal("broken"), None);
    }
}
