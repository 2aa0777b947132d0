const paths = {
  bowl: "M3 12h18a9 9 0 0 1-18 0M8 8c0-2 1-2 1-4M12 8c0-2 1-2 1-4M16 8c0-2 1-2 1-4",
  jar: "M8 3h8v4H8zM8 7l-2 3v9q0 2 2 2h8q2 0 2-2v-9l-2-3M6 12h12M6 17h12",
  pen: "M4 20l1-5L16 4l4 4L9 19zM13.5 6.5l4 4",
  basket: "M3 10h18l-2 10H5zM8 10l3-6M16 10l-3-6M10 14v2M14 14v2",
  person: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8M4 21c0-4 4-6 8-6s8 2 8 6",
  back: "M14 5l-7 7 7 7",
  plus: "M12 6v12M6 12h12",
  minus: "M6 12h12",
};

export type IconName = keyof typeof paths;

export const Icon = ({ name }: { name: IconName }) => (
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d={paths[name]} /></svg>
);
