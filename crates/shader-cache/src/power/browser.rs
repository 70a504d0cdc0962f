//! What a browser says: visibility everywhere, and the battery and compute pressure in Chromium.

use std::{cell::Cell, rc::Rc, sync::Arc, time::Duration};

use js_sys::{Array, Function, Reflect};
use warpweft_runtime::js::{call, get, global, settled};
use wasm_bindgen::{JsCast, JsValue, closure::Closure};

use super::{Signals, Strain};
use crate::task::{Bell, within};

const VISIBILITY: &str = "visibilitychange";

pub(crate) struct Sensors {
    battery: JsValue,
    pressure: Rc<Cell<Option<Strain>>>,
    observer: JsValue,
    /// Called with pressure records, and with the event of a change in visibility.
    listener: Closure<dyn Fn(JsValue)>,
}

fn latest(records: JsValue) -> Option<Strain> {
    let state = get(&records.dyn_into::<Array>().ok()?.at(-1), "state").as_string()?;
    let states = [("fair", Strain::Fair), ("serious", Strain::Serious), ("critical", Strain::Critical)];
    Some(states.into_iter().find(|(name, _)| *name == state).map_or(Strain::Nominal, |(_, strain)| strain))
}

impl Sensors {
    /// `bell` is rung when the pressure or the visibility changes.
    pub(crate) async fn open(bell: Arc<Bell>) -> Self {
        let pressure = Rc::new(Cell::new(None));
        let seen = pressure.clone();
        let listener = Closure::<dyn Fn(JsValue)>::new(move |records| {
            seen.set(latest(records).or(seen.get()));
            bell.ring();
        });
        // Each of these is missing or refused in some browsers, frames and workers, and then says nothing.
        let _ = call(&global("document"), "addEventListener", [VISIBILITY.into(), listener.as_ref().clone()]);
        let observer = (global("PressureObserver").dyn_into::<Function>())
            .and_then(|class| Reflect::construct(&class, &Array::of1(listener.as_ref())))
            .unwrap_or_default();
        let observing = settled(call(&observer, "observe", ["cpu".into()]));
        wasm_bindgen_futures::spawn_local(async { drop(observing.await) });
        let battery =
            within(Duration::from_millis(100), settled(call(&global("navigator"), "getBattery", []))).await;
        Self { battery: battery.and_then(Result::ok).unwrap_or_default(), pressure, observer, listener }
    }

    /// Whether reading them is quick enough to do at every turn.
    pub(crate) const ARE_CHEAP: bool = true;

    pub(crate) fn read(&self) -> Signals {
        let discharging = get(&self.battery, "charging").as_bool() == Some(false);
        let level = get(&self.battery, "level").as_f64().filter(|_| discharging);
        Signals {
            battery: level.map(|level| (100.0 * level).round() as u8),
            pressure: self.pressure.get(),
            hidden: global("document.hidden").is_truthy(),
            ..Signals::default()
        }
    }
}

impl Drop for Sensors {
    fn drop(&mut self) {
        let _ = call(&self.observer, "disconnect", []);
        let _ = call(
            &global("document"),
            "removeEventListener",
            [VISIBILITY.into(), self.listener.as_ref().clone()],
        );
    }
}
