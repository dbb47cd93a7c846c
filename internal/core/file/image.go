package file

import (
	"image"
	_ "image/gif" // each format that is shown inline
	_ "image/jpeg"
	_ "image/png"
	"io"

	_ "golang.org/x/image/webp"

	"parley/internal/refusal"
)

const (
	maxImageSide   = 30_000
	maxImagePixels = 64_000_000
)

// checkDimensions refuses a small file that would unpack to gigabytes in a reader's browser or
// harness. It reads only the header.
func checkDimensions(file io.Reader) error {
	size, _, err := image.DecodeConfig(file)
	if err == nil && (max(size.Width, size.Height) > maxImageSide || size.Width*size.Height > maxImagePixels) {
		return refusal.New(refusal.TooLarge, "The picture is %d by %d pixels. An image can have at most %d on a side, and %d million in all.",
			size.Width, size.Height, maxImageSide, maxImagePixels/1_000_000).Then("Scale it down, or send it in an archive.")
	}
	return nil
}
