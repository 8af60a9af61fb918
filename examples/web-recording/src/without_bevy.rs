//! A Rust game without an engine that records a short match in a browser, and downloads it.

fn main() {
    #[cfg(target_family = "wasm")]
    wasm_bindgen_futures::spawn_local(async {
        if let Err(error) = game::play().await {
            game::warn(&error.to_string());
        }
    });
    #[cfg(not(target_family = "wasm"))]
    eprintln!("This example runs in a browser: build it for wasm32-unknown-unknown.");
}

#[cfg(target_family = "wasm")]
mod game {
    use std::error::Error;

    use js_sys::{Function, Promise};
    use tickreel_browser::storage;
    use tickreel_recorder::{Header, Recorder, TickRate};
    use wasm_bindgen::prelude::*;
    use wasm_bindgen_futures::JsFuture;

    #[wasm_bindgen]
    extern "C" {
        #[wasm_bindgen(js_namespace = console)]
        pub fn warn(message: &str);

        #[wasm_bindgen(js_name = requestAnimationFrame)]
        fn request_animation_frame(callback: &Function);
    }

    pub async fn play() -> Result<(), Box<dyn Error>> {
        let header = Header::new("arena", "dm_box", TickRate::hz(60));
        let recording = storage::start(Recorder::builder(header).file("match.reel"))?;
        let world = recording.recorder().channel("world")?;

        for tick in 0..90 {
            next_frame().await;
            let mut recorder = recording.recorder();
            recorder.advance(tick, |keyframe| keyframe.put(world, b"the whole state"));
            recorder.record(world, b"what changed");
            while let Some(notice) = recorder.next_notice() {
                warn(&notice.to_string());
            }
        }

        storage::wait(&recording.finish()).await?;
        storage::download("match.reel").await?;
        Ok(())
    }

    async fn next_frame() {
        // The promise is never rejected.
        let _ = JsFuture::from(Promise::new(&mut |resolve, _| request_animation_frame(&resolve))).await;
    }
}
