package picture_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"parley/internal/core/picture"
)

func asPNG(m image.Image) []byte {
	var out bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, m)
	return out.Bytes()
}

func asJPEG(m image.Image) []byte {
	var out bytes.Buffer
	_ = jpeg.Encode(&out, m, nil)
	return out.Bytes()
}

// halves is black on the left and white on the right.
func halves(width, height int) image.Image {
	m := image.NewGray(image.Rect(0, 0, width, height))
	draw.Draw(m, image.Rect(width/2, 0, width, height), image.White, image.Point{}, draw.Src)
	return m
}

func TestACopyIsWithinTheLimitsAndShowsTheSame(t *testing.T) {
	noise := image.NewNRGBA(image.Rect(0, 0, 700, 500))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	draw.Draw(noise, image.Rect(0, 0, 32, 500), image.Black, image.Point{}, draw.Src)
	draw.Draw(noise, image.Rect(668, 0, 700, 500), image.Transparent, image.Point{}, draw.Src)
	frame := image.NewPaletted(image.Rect(0, 0, 8, 8), palette.Plan9)
	draw.Draw(frame, frame.Rect, halves(8, 8), image.Point{}, draw.Src)
	var animated bytes.Buffer
	_ = gif.EncodeAll(&animated, &gif.GIF{Image: []*image.Paletted{frame, frame}, Delay: []int{1, 1}})

	for name, c := range map[string]struct {
		data   []byte
		format string
		size   image.Point
	}{
		"a wide screenshot": {asPNG(halves(3456, 216)), "png", image.Pt(2000, 125)},
		"a photograph":      {asJPEG(halves(100, 5000)), "jpeg", image.Pt(40, 2000)},
		"a sliver":          {asPNG(halves(30_000, 1)), "png", image.Pt(2000, 1)},
		"a heavy PNG":       {asPNG(noise), "jpeg", image.Pt(700, 500)},
		"an animation":      {animated.Bytes(), "png", image.Pt(8, 8)},
	} {
		mediaType, shown, err := picture.ForModel(t.Context(), c.data)
		m, format, _ := image.Decode(bytes.NewReader(shown))
		if err != nil || format != c.format || mediaType != "image/"+format || m.Bounds().Size() != c.size || len(shown) > picture.MaxBytes {
			t.Errorf("%s gave %d bytes of %s (%v)", name, len(shown), mediaType, err)
			continue
		}
		gray := func(x int) uint8 { return color.GrayModel.Convert(m.At(x, 0)).(color.Gray).Y }
		if left, right := gray(0), gray(c.size.X-1); left > 20 || right < 235 {
			t.Errorf("%s goes from %d to %d, and not from black to white", name, left, right)
		}
	}
	small := asPNG(halves(2000, 10))
	if _, shown, err := picture.ForModel(t.Context(), small); err != nil || !bytes.Equal(shown, small) {
		t.Errorf("a picture within the limits was changed (%v)", err)
	}
}

func TestADamagedPictureOrABombGivesNone(t *testing.T) {
	whole := asPNG(halves(64, 64))
	declaring := func(width, height uint32, depth byte) []byte {
		data := slices.Clone(whole)
		binary.BigEndian.PutUint32(data[16:], width)
		binary.BigEndian.PutUint32(data[20:], height)
		data[24], data[25] = depth, 6
		binary.BigEndian.PutUint32(data[29:], crc32.ChecksumIEEE(data[12:29]))
		return data
	}
	// A canvas of one pixel, and then a lossless frame of 16,384 a side.
	webp := []byte("RIFF\x2c\x00\x00\x00WEBPVP8X\x0a\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00" +
		"VP8L\x0e\x00\x00\x00\x2f\xff\xff\xff\x0f\x88\x88\x08\x00\x00\x00\x00\x00\x00")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for name, c := range map[string]struct {
		data []byte
		want error
	}{
		"only a signature":  {whole[:8], picture.ErrDamaged},
		"cut short":         {whole[:len(whole)-20], picture.ErrDamaged},
		"a JPEG cut short":  {asJPEG(halves(64, 64))[:400], picture.ErrDamaged},
		"64 million pixels": {declaring(8000, 8000, 8), picture.ErrTooLarge},
		"deep pixels":       {declaring(5000, 5000, 16), picture.ErrTooLarge},
		"endless scans":     {append(asJPEG(halves(8, 8)), bytes.Repeat([]byte{0xFF, 0xDA}, 100)...), picture.ErrTooLarge},
		"a false canvas":    {webp, picture.ErrDamaged},
	} {
		if _, shown, err := picture.ForModel(t.Context(), c.data); !errors.Is(err, c.want) || shown != nil {
			t.Errorf("%s gave %d bytes and %v", name, len(shown), err)
		}
	}
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 8<<20 {
		t.Errorf("refusing them took %d MiB", (after.TotalAlloc-before.TotalAlloc)>>20)
	}
}
