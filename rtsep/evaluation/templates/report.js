// One player sounds at a time, and within a case the next takes over where the last one is.
let current = null;

function takeOver(audio) {
  if (current && current !== audio) {
    const sameCase = current.closest(".example") === audio.closest(".example");
    if (sameCase && !current.paused) audio.currentTime = current.currentTime;
    current.pause();
    current.parentElement.classList.remove("playing");
  }
  current = audio;
}

for (const audio of document.querySelectorAll("audio")) {
  const figure = audio.parentElement;
  const picture = figure.querySelector(".picture");
  const seconds = Number(audio.closest(".example").dataset.seconds);
  const follow = () => {
    picture.style.setProperty("--at", `${Math.min(100, (100 * audio.currentTime) / seconds)}%`);
    if (!audio.paused) requestAnimationFrame(follow);
  };
  audio.addEventListener("play", () => {
    takeOver(audio);
    figure.classList.add("playing");
    follow();
  });
  picture.addEventListener("click", (event) => {
    takeOver(audio);
    audio.currentTime = (seconds * event.offsetX) / picture.clientWidth;
    audio.play();
  });
}
