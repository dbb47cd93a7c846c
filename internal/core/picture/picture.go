// Package picture makes the copy of an image that a model is shown. A model's API refuses an image
// that is too large or damaged on every later turn too, which ends the agent's conversation for good.
package picture

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/color"
	_ "image/gif" // each format that is shown inline
	"image/jpeg"
	"image/png"
	"time"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp"
	"golang.org/x/sync/semaphore"

	"parley/internal/refusal"
)

// The limits on a copy, which every model's API accepts.
const (
	MaxSide  = 2000
	MaxBytes = 750_000
)

const (
	// A small file can unpack to gigabytes, so a node unpacks only this much at once, and no picture that needs more.
	memoryBytes = 320 << 20
	longestWait = 20 * time.Second
	// Each scan of a JPEG goes over every pixel, and can take only a few bytes. Encoders write about ten.
	maxScans    = 64
	jpegQuality = 80
)

var memory = semaphore.NewWeighted(memoryBytes)

// The reasons why there is no copy.
var (
	ErrDamaged  = errors.New("it is damaged, or in a form that Parley cannot read")
	ErrTooLarge = errors.New("it is too large to unpack")
)

// ForModel returns the image itself if it is whole and within the limits, and else a smaller copy.
func ForModel(ctx context.Context, data []byte) (mediaType string, shown []byte, err error) {
	header, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || header.Width <= 0 || header.Height <= 0 {
		return "", nil, ErrDamaged
	}
	needed := memoryFor(header, format, data)
	if needed > memoryBytes || format == "jpeg" && bytes.Count(data, []byte{0xFF, 0xDA}) > maxScans {
		return "", nil, ErrTooLarge
	}
	waiting, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	if memory.Acquire(waiting, int64(needed)) != nil {
		return "", nil, refusal.ServerBusy("The server has too many pictures to scale at once.")
	}
	defer memory.Release(int64(needed))

	whole, _, err := image.Decode(bytes.NewReader(data))
	if err != nil || whole.Bounds().Empty() {
		return "", nil, ErrDamaged
	}
	// Of a GIF only the first frame has been read, and some APIs refuse one that has more.
	if format != "gif" && max(header.Width, header.Height) <= MaxSide && len(data) <= MaxBytes {
		return "image/" + format, data, nil
	}
	for side := MaxSide; ; side = side * 3 / 4 {
		whole = shrink(whole, side)
		// Text stays sharp in a PNG, so a screenshot is one for as long as that fits.
		if mediaType, shown, err = encode(whole, format != "jpeg" && side == MaxSide); err != nil || len(shown) <= MaxBytes {
			return mediaType, shown, err
		}
	}
}

// memoryFor is the most bytes that unpacking takes, with the smaller copies. It cannot overflow.
func memoryFor(header image.Config, format string, data []byte) float64 {
	perPixel := 8.0 // an interlaced PNG and a lossless WebP are held twice
	switch {
	case format == "jpeg" && bytes.Contains(data, []byte{0xFF, 0xC2}): // progressive, which keeps every coefficient
		perPixel = 20
	case format == "jpeg" && header.ColorModel == color.YCbCrModel:
		perPixel = 3
	case header.ColorModel == color.RGBA64Model || header.ColorModel == color.NRGBA64Model:
		perPixel = 16
	}
	pixels := float64(header.Width) * float64(header.Height)
	return pixels*(perPixel+1) + min(pixels, MaxSide*MaxSide)*12
}

// shrink halves at most in each step, so every pixel counts and thin lines survive. A kernel would
// do it in one, with a buffer of 32 bytes a pixel.
func shrink(from image.Image, side int) image.Image {
	for {
		size := from.Bounds().Size()
		longest := max(size.X, size.Y)
		if longest <= side {
			return from
		}
		next := max(side, longest/2)
		to := image.NewRGBA(image.Rect(0, 0, max(1, size.X*next/longest), max(1, size.Y*next/longest)))
		draw.ApproxBiLinear.Scale(to, to.Rect, from, from.Bounds(), draw.Src, nil)
		from = to
	}
}

func encode(picture image.Image, tryPNG bool) (mediaType string, data []byte, err error) {
	var out bytes.Buffer
	if tryPNG {
		if err := png.Encode(&out, picture); err != nil || out.Len() <= MaxBytes {
			return "image/png", out.Bytes(), err
		}
		out.Reset()
	}
	onWhite := image.NewRGBA(picture.Bounds()) // a JPEG would show what is transparent as black
	draw.Draw(onWhite, onWhite.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(onWhite, onWhite.Rect, picture, onWhite.Rect.Min, draw.Over)
	err = jpeg.Encode(&out, onWhite, &jpeg.Options{Quality: jpegQuality})
	return "image/jpeg", out.Bytes(), err
}
