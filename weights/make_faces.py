"""Average the faces in some photos, and write the averages into the package's data folder.

    pip install . mediapipe==0.10.14
    python weights/make_faces.py PHOTO_FOLDER...

Each face is warped onto its group's mean landmarks, so that an average is sharp, and is still nobody's likeness.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from mediapipe.python.solutions.face_detection import FaceDetection
from mediapipe.python.solutions.face_mesh import FaceMesh
from PIL import Image, PngImagePlugin
from scipy.interpolate import LinearNDInterpolator
from scipy.ndimage import gaussian_filter as blur
from tqdm import tqdm

from sketch2photo.clip.embedder import Embedder
from sketch2photo.methods.clip_layers.people.average_faces import CHEEK, EYES, FRAME, PATH, SPAN

# MediaPipe's numbers for its landmarks.
# fmt: off
OVAL = [10, 297, 284, 389, 454, 361, 397, 379, 400, 152, 176, 150, 172, 132, 234, 162, 54, 67]
EYE_CORNERS, MOUTH_CORNERS, LIPS, SIDES = [[33, 133], [362, 263]], [61, 291], [13, 14], [234, 454]
CHEEKS, NOSE, IRISES = [[50, 101, 118, 205], [280, 330, 347, 425]], 1, [468, 473]
LIDS = [[33, 160, 158, 133, 153, 144], [362, 385, 387, 263, 373, 380], [78, 81, 311, 308, 402, 178]]
# fmt: on
PROMPTS = {"woman": ["woman", "young woman"], "man": ["man", "young man", "old man"], "child": ["child", "little girl"]}
UNWANTED = ["person in sunglasses", "person in glasses", "statue", "doll", "cartoon", "mask", "monkey", "dog", "baby"]
# Photos of women and children are few, so these groups borrow the colours of another.
HELPERS = {
    "calm woman": "smiling woman",
    "calm child": "smiling child",
    "smiling woman": "smiling child",
    "smiling child": "smiling woman",
}

CROP = 256  # pixels, of the square in which landmarks are found
SMALLEST, SHARP = 13, 36  # pixels between the eyes: of a face that is used at all, and of one that counts in full
MOST_TURN = 0.2  # how far the nose may be off centre, as a share of the face's width
SMILE = 0.07  # the gap between the lips, in eye spans
MOST, LARGEST_SHARE = 48, 0.05  # the faces in an average, and the most that one may count
ODD = 0.25  # at each pixel, this share of the faces is clipped from either end, and with it spectacles and stray hair
SAME = 0.94  # the cosine in CLIP's space of two copies of one photo
SHARPEN = 1.2
IRIS = 5.2  # its radius, in pixels


@dataclass(frozen=True)
class Face:
    rgb: np.ndarray  # [H, W, 3], with its eyes at `EYES`, its cheeks of the colour `CHEEK`, and lit from the left
    landmarks: np.ndarray  # [478, 2]
    weight: float
    embedding: torch.Tensor


def crops(photo: np.ndarray, detector: FaceDetection) -> Iterator[tuple[np.ndarray, float]]:
    """The square around each face, and its pixels to one of the photo's."""
    for found in detector.process(photo).detections or []:
        box, (height, width) = found.location_data.relative_bounding_box, photo.shape[:2]
        centre = np.array([(box.xmin + box.width / 2) * width, (box.ymin + box.height / 2) * height])
        half = max(1, box.width * width)
        square = Image.fromarray(photo).crop([*(centre - half), *(centre + half)])
        yield np.asarray(square.resize((CROP, CROP), Image.Resampling.LANCZOS)), CROP / (2 * half)


def landmarks_of(crop: np.ndarray, mesh: FaceMesh) -> np.ndarray | None:
    found = mesh.process(np.ascontiguousarray(crop)).multi_face_landmarks
    return CROP * np.array([(point.x, point.y) for point in found[0].landmark]) - 0.5 if found else None


def cheeks(rgb: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """The colours [2, 3] of the left and the right."""
    x, y = landmarks[CHEEKS].astype(int).clip(0, CROP - 1).transpose(2, 0, 1)
    return cv2.blur(rgb, (9, 9))[y, x].mean(1) + 1


def read_face(crop: np.ndarray, zoom: float, mesh: FaceMesh, clip: Embedder) -> Face | None:
    """None for a face that is small, turned away, grey or badly lit."""
    points = landmarks_of(crop, mesh)
    if points is not None and np.diff(cheeks(crop, points).sum(1)) > 0:
        crop = crop[:, ::-1].copy()
        points = landmarks_of(crop, mesh)
    if points is None:
        return None
    eyes, skin = points[EYE_CORNERS].mean(1), cheeks(crop, points).mean(0)
    span, (left, right) = np.linalg.norm(eyes[1] - eyes[0]) / zoom, points[SIDES]
    turn = abs((points[NOSE] - left) @ (right - left) / ((right - left) ** 2).sum() - 0.5)
    if span < SMALLEST or turn > MOST_TURN or not 60 < skin[0] < 250 or not 1.1 < skin[0] / skin[2] < 2.6:
        return None
    upright, _ = cv2.estimateAffinePartial2D(eyes, EYES)
    rgb = cv2.warpAffine(crop, upright, FRAME, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    weight = min(span / SHARP, 1) ** 2
    embedding = clip.embed_image(Image.fromarray(crop))
    return Face(
        (rgb * (CHEEK / skin)).clip(0, 1).astype(np.float32),
        points @ upright[:, :2].T + upright[:, 2],
        weight,
        embedding,
    )


def grouped(faces: list[Face], clip: Embedder) -> dict[str, list[Face]]:
    """By CLIP's reading of them, and by their smiles. A second copy of a face is left out."""
    kinds, words = zip(
        *((kind, word) for kind, words in {**PROMPTS, None: UNWANTED}.items() for word in words), strict=True
    )
    embeddings = torch.stack([face.embedding for face in faces])
    nearest = (embeddings @ clip.embed_texts(*(f"a photo of the face of a {word}." for word in words)).T).argmax(1)
    copies = ((embeddings @ embeddings.T).tril(-1) > SAME).any(1)
    groups = defaultdict(list)
    for face, index, copy in zip(faces, nearest, copies, strict=True):
        if kinds[index] and not copy:
            smiles = np.ptp(face.landmarks[LIPS, 1]) > SMILE * SPAN
            groups[f"{'smiling' if smiles else 'calm'} {kinds[index]}"].append(face)
    return dict(sorted(groups.items()))


def warped(face: Face, landmarks: np.ndarray) -> np.ndarray:
    corners, pixels = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * FRAME, np.meshgrid(*map(np.arange, FRAME))
    places = LinearNDInterpolator(np.vstack([landmarks, corners]), np.vstack([face.landmarks, corners]))(*pixels)
    return cv2.remap(face.rgb, places.astype(np.float32), None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def average(faces: list[Face], landmarks: np.ndarray) -> np.ndarray:
    """RGBA [H, W, 4]. Alpha is 0 on the eyes and the teeth, and the skin's colour goes on past the face."""
    weights, photos = [face.weight for face in faces], np.stack([warped(face, landmarks) for face in faces])
    light = blur(photos, (0, 5, 5, 0))
    detail = (photos - light).clip(*np.quantile(photos - light, (ODD, 1 - ODD), axis=0))
    rgb = np.average(light + detail, 0, weights)
    rgb += SHARPEN * (rgb - blur(rgb, (2, 2, 0)))

    # The glint in an eye is never twice in one place, so it averages away.
    x, y = np.meshgrid(*map(np.arange, FRAME))
    for centre_x, centre_y in landmarks[IRISES]:
        rgb *= 1 - 0.6 * np.exp(-((((x - centre_x) ** 2 + (y - centre_y) ** 2) / IRIS**2) ** 3))[..., None]
        rgb += 0.6 * np.exp(-((x - centre_x + 1.8) ** 2 + (y - centre_y + 1.2) ** 2) / 1.2)[..., None]

    def inside(*outlines: np.ndarray) -> np.ndarray:
        return cv2.fillPoly(np.zeros(FRAME[::-1]), [outline.round().astype(np.int32) for outline in outlines], 1)

    face = (4 * blur(inside(landmarks[OVAL]), 6) - 2.6).clip(0, 1)[..., None]
    near, far = (blur(np.dstack([rgb * face, face]), (reach, reach, 0)) for reach in (4, 30))
    beyond = (near + 1e-3 * far)[..., :3] / (near + 1e-3 * far)[..., 3:]
    rgb = beyond + face * (rgb - beyond)
    # Hats and fringes leave the forehead grey, and what lay behind a face tints its rim.
    forehead = (2 * (EYES[0, 1] - np.arange(FRAME[1])) / SPAN - 0.6).clip(0, 1)[:, None, None]
    rim = (2 - 2 * blur(face, (10, 10, 0))).clip(0, 0.8)
    rgb += np.maximum(forehead, rim) * (CHEEK * (0.1 + 0.9 * rgb.mean(2, keepdims=True) / CHEEK.mean()) - rgb)
    return np.dstack([rgb, 1 - blur(inside(*landmarks[LIDS]), 1)])


def find_faces(paths: list[Path], clip: Embedder) -> list[Face]:
    detector, mesh = FaceDetection(model_selection=1), FaceMesh(static_image_mode=True, refine_landmarks=True)
    photos = (np.asarray(Image.open(path).convert("RGB")) for path in tqdm(paths))
    return [face for photo in photos for crop in crops(photo, detector) if (face := read_face(*crop, mesh, clip))]


def save_averages(groups: dict[str, list[Face]]) -> None:
    pictures, shapes = [], {}
    for name, own in groups.items():
        faces = sorted(own + groups.get(HELPERS.get(name, ""), []), key=lambda face: -face.weight)[:MOST]
        share = faces[0].weight / sum(face.weight for face in faces)
        print(f"{name}: the shape of {len(own)} faces and the colours of {len(faces)}, none more than {share:.1%}")
        if share > LARGEST_SHARE:
            sys.exit("That could be somebody's likeness; give more photos.")
        landmarks = np.mean([face.landmarks for face in own], 0)
        pictures.append(average(faces, landmarks))
        shapes[name] = landmarks[OVAL + MOUTH_CORNERS].round(1).tolist()
    text = PngImagePlugin.PngInfo()
    text.add_text("landmarks", json.dumps(shapes))
    strip = (255 * np.hstack(pictures).clip(0, 1)).round().astype(np.uint8)
    Image.fromarray(strip).save(PATH, pnginfo=text, optimize=True)


@torch.no_grad()
def main(*folders: Path) -> None:
    clip = Embedder(torch.device("cpu"))
    paths = sorted(path for folder in folders for path in folder.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg"))
    save_averages(grouped(find_faces(paths, clip), clip))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
