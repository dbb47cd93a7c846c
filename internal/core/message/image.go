package message

import (
	"bytes"
	"image"
	_ "image/gif" // each format that is shown inline
	_ "image/jpeg"
	_ "image/png"

	_ "golang.org/x/image/webp"

	"parley/internal/refusal"
)

const (
	maxImageSide   = 30_000
	maxImagePixels = 64_000_000
)

// checkDimensions refuses a small file that would unpack to gigabytes in a reader's browser or
// harness. It reads only the header.
func checkDimensions(number int, data []byte) error {
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err == nil && (max(size.Width, size.Height) > maxImageSide || size.Width*size.Height > maxImagePixels) {
		return refusal.New(refusal.TooLarge, "Attachment %d is %d by %d pixels. An image can have at most %d on a side, and %d million in all.",
			number, size.Width, size.Height, maxImageSide, maxImagePixels/1_000_000).Then("Scale it down, or send it in an archive.")
	}
	return nil
}
