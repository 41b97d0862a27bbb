"""Pictures of the audio: spectrograms, bases, meters and the stereo field."""
